// A drop zone that sends one file in pieces. The server asks for each piece, so it can refuse early.
const PIECE = 2_000_000

export function render({model}) {
  const zone = document.createElement("label")
  const input = Object.assign(document.createElement("input"), {type: "file"})
  const title = Object.assign(document.createElement("b"), {textContent: model.label})
  const hint = Object.assign(document.createElement("span"), {textContent: model.hint})
  zone.className = "zone"
  input.setAttribute("aria-label", model.label)
  zone.append(input, title, hint)

  let file = null
  let ticket = 0
  const offer = (chosen) => {
    if (!chosen) return
    file = chosen
    model.send_msg({ticket: ++ticket, name: file.name, size: file.size})
  }
  input.addEventListener("change", () => {
    offer(input.files[0])
    input.value = ""
  })
  zone.addEventListener("dragover", (event) => event.preventDefault())
  zone.addEventListener("drop", (event) => {
    event.preventDefault()
    offer(event.dataTransfer.files[0])
  })
  model.on("msg:custom", async (request) => {
    if (request.ticket !== ticket) return
    hint.textContent = request.done ? model.hint : `Uploading… ${Math.round((100 * request.from) / file.size)}%`
    if (request.done) return
    const piece = await file.slice(request.from, request.from + PIECE).arrayBuffer()
    model.send_msg({ticket: request.ticket, piece})
  })
  return zone
}
