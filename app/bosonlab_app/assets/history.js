// Panel adds a history entry for each change of the link. Here only a new view does, and Back returns to it.
const viewOf = (url) => new URL(url, location).searchParams.get("view")

export function render({model}) {
  const push = history.pushState.bind(history)
  history.pushState = (state, title, url) =>
    viewOf(url) === viewOf(location) ? history.replaceState(state, title, url) : push(state, title, url)
  addEventListener("popstate", () => model.send_msg(viewOf(location) ?? "home"))
}
