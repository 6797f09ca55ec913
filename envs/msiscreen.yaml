# The libraries of every rule, for `--sdm conda` and the container. msiscreen itself is not among
# them: jobs take it from wherever Snakemake did.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip=26.2.1
  - charset-normalizer=3.5.2
  - h5py=3.16.0
  - jinja2=3.1.6
  - lightgbm=4.7.0
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - openpyxl=3.1.5
  - pandas=3.0.6
  - pillow=12.3.0
  - pydicom=3.0.2
  - python-dateutil=2.9.0.post0
  - pywavelets=1.9.0
  - pyyaml=6.0.3
  - rich=15.0.0
  - safetensors=0.7.0
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - typer=0.27.3
  # conda-forge lacks these, has them too old, or builds them on other readers than their wheels'.
  # Its PyTorch cannot load torchvision's wheel, and its own torchvision is too old.
  - pip:
      - catboost==1.2.10
      - huggingface-hub==2.9.0
      - imagecodecs==2026.3.6
      - imbalanced-learn==0.14.2
      - isal==1.9.1
      - opencv-python-headless==5.1.0.95
      - openslide-bin==4.0.1.2
      - openslide-python==1.4.7
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - simpleitk==2.6.0
      - simplejpeg==1.9.0
      - skops==0.16.0
      - snakemake==9.27.2
      - snakemake-executor-plugin-cluster-generic==1.0.9
      - snakemake-executor-plugin-slurm==2.8.0
      - tifffile==2026.3.3
      - timm==1.1.0
      - torch==2.14.1
      - torchvision==0.29.1
      - xgboost-cpu==3.2.0
      - xxhash==4.1.0
