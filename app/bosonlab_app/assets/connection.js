// Says so when the connection drops, since every control then goes dead.
export function render({model}) {
  model.document.on_event("connection_lost", () => {
    if (document.getElementById("lost")) return
    const banner = Object.assign(document.createElement("div"), {id: "lost", role: "alert"})
    const reload = Object.assign(document.createElement("button"), {textContent: "Reload"})
    banner.style = `position: fixed; inset: 0 0 auto; z-index: 9999; padding: 14px; background: #8a3b00;
      color: white; font: 15px system-ui, sans-serif; text-align: center`
    reload.style = "margin-left: 16px; padding: 6px 16px; border: 0; border-radius: 8px; font: inherit; cursor: pointer"
    reload.addEventListener("click", () => location.reload())
    banner.append("The connection to the server was lost. Your table, model and jobs are kept.", reload)
    document.body.append(banner)
  })
}
