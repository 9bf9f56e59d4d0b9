# From the top of the checkout: conda env create -f environment.yml
# Versions are declared in pyproject.toml. The libraries come from PyPI,
# as conda-forge has no PyTorch for this Python yet.
name: rgbdlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - nodejs=26
  - pip
  - pip:
      - -e .[book,depth,test,sam2]
