/** What the command line may know of people. */
export { readAccess } from '../people/access-file.ts'
export { nameIn, readNames, type Names } from '../people/names.ts'
