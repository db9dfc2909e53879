// Bokeh lays out the whole page, hidden views included, for every part that appears or disappears. One update
// of a view has dozens of those, so this does the layout once for each burst of them, and measures only what shows.
export function render({view}) {
  const page = view.root
  const computeLayout = page.compute_layout.bind(page)
  let timer = null
  let measuring = false

  let owner = page
  while (!Object.hasOwn(owner, "layoutable_views")) owner = Object.getPrototypeOf(owner)
  const children = Object.getOwnPropertyDescriptor(owner, "layoutable_views").get
  Object.defineProperty(owner, "layoutable_views", {
    get() {
      return children.call(this).filter((child) => !measuring || child.model.visible)
    },
  })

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
    measuring = true
    try {
      computeLayout()
    } finally {
      measuring = false
    }
  }
}
