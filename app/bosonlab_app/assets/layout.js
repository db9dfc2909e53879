// Bokeh lays out the whole page, hidden views included, for every part that appears or disappears. One update
// of a view has dozens of those, so this does the layout once for each burst of them.
export function render({view}) {
  const page = view.root
  const computeLayout = page.compute_layout.bind(page)
  let timer = null
  page.invalidate_layout = () => {
    timer ??= setTimeout(() => page.compute_layout(), 30)
  }
  page.compute_layout = () => {
    if (timer !== null) {
      // A resize or a paint may ask first, and a new plot has no layout until this is done.
      clearTimeout(timer)
      timer = null
      page.update_layout()
    }
    computeLayout()
  }
}
