// Announce a new post with the start of its text.
const { id, post } = r.json
if (post.status !== "published") return r.stopForwarding("draft")
if (r.dedupe(id)) return
const text = post.html.replace(/<[^>]+>/g, " ").replace(/&nbsp;/g, " ").replace(/\s+/g, " ").trim()
r.setBody({ title: post.title, url: post.url, excerpt: text.slice(0, 200) + "…", tags: post.tags.map((tag) => tag.name).join(", ") })
