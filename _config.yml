title: factorbook
author: The factorbook authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, ".*", "**.ipynb_checkpoints", notebooks]

execute:
  # Our extension runs the chapters side by side, and keeps their outputs.
  execute_notebooks: "off"
  timeout: 600  # seconds, for a cell
  # A warning printed by a cell fails the build, unless the cell is tagged "logs".
  stderr_output: error

parse:
  myst_enable_extensions: [dollarmath]

# Set the address, as https://github.com/OWNER/NAME, to get the repository's buttons
# and a Binder button on every notebook.
repository:
  url: ""
  branch: main

# Set the site's own address, as https://OWNER.github.io/NAME, and each of the students'
# notebooks gets a first cell that installs the book on Google Colab.
html:
  baseurl: ""

sphinx:
  recursive_update: true
  extra_extensions:
    - factorbook.tooling.sphinx_extension
    - sphinx-mathjax-offline
  config:
    nb_merge_streams: true
    nb_code_prompt_show: Show the check
    nb_code_prompt_hide: Hide the check
    myst_heading_anchors: 3
    default_role: literal
    add_module_names: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    # The usual style for attributes drops the underscore that ends their names.
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    # These are in book/_static. The site takes only the files that are named here
    # or in factorbook/tooling/manifest.py.
    html_css_files: [book.css, paper.css, charts.css, picker.css]
    html_js_files: [charts.js, drawers.js, enlarging.js, paper.js, scrolling.js, picker.js]
    html_logo: book/_static/logo.svg
    html_favicon: book/_static/logo.svg
    html_context: {default_mode: auto}
    html_use_index: false
    html_domain_indices: false
    html_theme_options:
      home_page_in_toc: true
      logo: {text: factorbook}
      navbar_persistent: []
      use_download_button: true
      search_bar_text: Search this book
