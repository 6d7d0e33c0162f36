// A plugin row that tells the rig when DSH has applied a revision of the patch file.
export function apply(ctx, { revision }) {
  const report = () => process.connected && process.send({ revision })
  ctx.get('loader').await().then(report, report)
}
