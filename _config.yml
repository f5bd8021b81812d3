title: Clustering inside classification
author: The hcl maintainers
copyright: "2027"
exclude_patterns: [_build, .venv, out, "**.ipynb_checkpoints"]

# `hcl book` runs the notebooks with papermill before Sphinx sees them.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

latex:
  use_jupyterbook_latex: false

sphinx:
  config:
    # Jupyter Book's own list also has sphinx_thebe, which logs an error on every page.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - hcl.publish.extension
    autodoc_typehints: none
    autodoc_member_order: bysource
    python_maximum_signature_line_length: 60  # A longer one gets a line per parameter.
    default_role: code
    napoleon_use_param: false
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_rtype: false
    bibtex_bibfiles: [book/references.bib]
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    math_numfig: false
    math_eqref_format: "Eq. {number}"
    numfig_format: {figure: Figure %s, table: Table %s}
    smartquotes: false  # They would rewrite a reader's column names.
    copybutton_exclude: .linenos, .gp, .go  # Line numbers, prompts and output.
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_merge_streams: true  # On a busy machine, one print can arrive in two parts.
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_static_path: [book/_static]
    html_extra_path: [extra]
    html_css_files: [hcl.css]
    html_js_files: [hcl.js]
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []
      home_page_in_toc: true
      use_download_button: true
      # Shown once the repository's address is known. See "Publishing" in book/rerunning.md.
      launch_buttons:
        notebook_interface: jupyterlab
        binderhub_url: https://mybinder.org
        colab_url: https://colab.research.google.com
      # `hcl pdf` turns the comment into a link.
      extra_footer: Text under CC BY 4.0, code under the BSD 3-Clause licence. <!-- hcl.pdf -->
