// Bokeh lays out the whole page, hidden views included, for every part that appears or disappears. One update
// of a view has dozens of those, so this does the layout once for each burst of them.
export function render({view}) {
  const page = view.root
  const layOut = page.invalidate_layout.bind(page)
  let timer = null
  page.invalidate_layout = () => {
    timer ??= setTimeout(() => {
      timer = null
      layOut()
    }, 30)
  }
}
