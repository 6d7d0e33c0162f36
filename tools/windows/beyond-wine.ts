/** Parts of the names of the unit tests that are left out under Wine 8, by reason. */
const LEFT_OUT = {
  'Wine has no links': [
    'follows no link',
    'reached through a link',
    'is a link',
    'becomes a link',
    'the plugin and its command line have one build id',
  ],
  'Wine lets two processes listen on one named pipe': ['the lock on win32'],
  'git is not installed there': ['git sees nothing'],
  'the test deletes or replaces a file that a journal holds open': [
    'replaced by (a|an older) copy is whole',
    'deleted is whole',
    'a deleted folder gets back',
    'whatever becomes of their files',
  ],
}

/** Matches the name of every other test. */
export const JUDGED_BY_WINE = `^(?!.*(${Object.values(LEFT_OUT).flat().join('|')}))`
