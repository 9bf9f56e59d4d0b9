title: rgbdlab
author: the rgbdlab maintainers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "_build", "**/.ipynb_checkpoints"]

execute:
  execute_notebooks: force
  timeout: -1
  stderr_output: remove  # progress bars

sphinx:
  extra_extensions: [sphinx.ext.autodoc]
  recursive_update: true
  config:
    nb_execution_raise_on_error: true
    autodoc_member_order: bysource
    autodoc_typehints: none
    highlight_language: text  # bare fences hold commands
    html_static_path: [book/static]
    html_css_files: [tables.css]
    html_theme_options:
      navbar_persistent: []  # a second search bar otherwise
    html_context:
      default_mode: light  # the figures are drawn on white
