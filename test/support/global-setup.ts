import { template } from './home.ts'

/** Packs and installs once for the whole run. The workers inherit the variable. */
export async function setup() {
  process.env.RIG_TEMPLATE = (await template()).dir
}
