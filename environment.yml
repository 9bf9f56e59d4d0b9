# From the top of the checkout: conda env create -f environment.yml
# Versions are declared in pyproject.toml. Conda supplies what is
# compiled, and sam2, which PyPI has only as source.
name: rgbdlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch
  - torchvision
  - timm
  - sam2
  - pip
  - pip:
      - -e .[book,depth,test]
