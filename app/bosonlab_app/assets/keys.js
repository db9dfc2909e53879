// Before panel-material-ui 0.18, drop-down lists answer only to the mouse. This gives them the usual keys.
const MOVES = {ArrowDown: 1, ArrowUp: -1}

function press(event) {
  const path = event.composedPath().filter((node) => node instanceof Element)
  const box = path[0]?.matches(".MuiSelect-select") ? path[0] : null
  const list = path.find((node) => node.matches(".MuiMenu-root"))?.querySelector("[role=listbox]")
  const chooses = event.key === "Enter" || event.key === " "
  if (!(box || list) || !(chooses || event.key in MOVES)) return
  event.preventDefault()
  event.stopPropagation()
  if (box) return box.getAttribute("aria-disabled") || box.click()
  const items = [...list.querySelectorAll("li:not([aria-disabled])")]
  const index = items.findIndex((item) => path.includes(item))
  if (chooses) items[index]?.click()
  else items[Math.min(Math.max(index + MOVES[event.key], 0), items.length - 1)]?.focus()
}

export function render({model}) {
  document.addEventListener("keydown", press, true)
  model.on("remove", () => document.removeEventListener("keydown", press, true))
}
