c = get_config()  # noqa: F821  (Jupyter provides it)

c.LabApp.default_url = c.ServerApp.default_url = "/lab/tree/notebooks/00-index.ipynb"
