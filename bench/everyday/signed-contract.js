// The workflow fetches the PDF itself, so leave it out.
const { document, ...envelope } = JSON.parse(r.body)
if (!envelope.signers.every((signer) => signer.status === "signed")) return r.stopForwarding("not signed by all")
if (r.dedupe(["contract", envelope.id], "90d")) return
r.setBody({ ...envelope, file_name: document.name, file_size: Math.floor((document.content.length * 3) / 4) })
