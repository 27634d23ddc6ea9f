# The course and its tests, from conda-forge. Keep the bounds in step with pyproject.toml.
name: gbt-teach
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - cloudpickle>=3.0
  - ipykernel>=6.17.1
  - ipywidgets>=7.7.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - llvmlite>=0.43
  - matplotlib-base>=3.9
  - narwhals>=2.0
  - nbval>=0.11
  - numba>=0.60
  - numpy>=1.26
  - openpyxl>=3.1
  - pandas>=2.2.1
  - pillow>=10.3
  - psutil>=5.9.5
  - scikit-learn>=1.6
  - scipy>=1.11
  - tqdm>=4.66
  - py-xgboost>=3.2,<3.3
  - libxgboost=*=cpu*
  - dask-core>=2024.8
  - distributed>=2024.8
  - hypothesis>=6.100
  - markdown-it-py>=3
  - nbgrader>=0.9.5
  - notebook>=7.2
  - polars>=1.20
  - pytest>=8.2
  - pip
  - pip:
      - --editable .
      - playwright>=1.45
