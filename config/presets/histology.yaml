# The histology paper (Guo et al. 2023): a Swin-T tissue classifier picks tumour tiles, and is then
# fine-tuned for each of six biomarkers. Put in your own paths and labels. It wants a GPU.
#
# Training follows the authors' code. Where this departs (docs/methods.md has each step):
# - Inner patients choose the epoch by their loss, which is steadier than their AUROC. They also
#   calibrate the mean of a patient's tile scores, since class weights inflate risks.
# - Class weights follow each target's prevalence, since the six differ.
# - Cut-offs are set in cross-validation, not on the external cohort that they are judged on.
# - The tissue classifier starts from ImageNet's weights, so that a small folder also serves.
# - Heads are timm's own single layer, and learn at ten times `learning_rate`, since they are new.
# - Each patient gives an epoch the same number of tiles, so that none outweighs another.
# - Stains are estimated for each slide, since one tile may lack one. Pen marks and blur are dropped.
# The paper gives no magnification, so 20x is ours.
title: Six biomarkers from H&E slides
patients: data/patients.csv
id: patient
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
  hypermutation: {column: hypermutated, positive: ["yes"], negative: ["no"]}
  cimp: {column: cimp, positive: [high], negative: [low], unknown: [none]}
  cin: {column: cin, positive: [CIN], negative: [GS]}
  braf: {column: braf, positive: [mutated], negative: [wild-type]}
  tp53: {column: tp53, positive: [mutated], negative: [wild-type]}
# external:                               # the paper trains on MCO, and tests on TCGA
#   tcga: {where: {cohort: [TCGA]}}
split: {test: 0, folds: 4, seed: 0}       # a published split goes in splits/{target}.csv

tissue:
  classes: data/tissue_classes            # NCT-CRC-HE-100K (doi:10.5281/zenodo.1214456)
  # validation: data/CRC-VAL-HE-7K        # the paper's test; without it, a fifth is held out
  network: swin_tiny_patch4_window7_224
  optimizer: adam
  learning_rate: 0.0001
  schedule: constant
  weight_decay: 0
  batch_size: 128
  epochs: 10
  augment: none

sources:
  he:
    kind: slides
    files: "data/slides/{patient}-*"
    microns: 256                          # 512 pixels at 20x
    size: 224
    stain: macenko
    keep: [TUM]
    max_tiles: 500

models:
  swin:
    source: he
    network: swin_tiny_patch4_window7_224
    from_tissue: true
    optimizer: adam
    learning_rate: 0.0001
    schedule: constant
    weight_decay: 0
    batch_size: 128
    epochs: 20
    patience: 20                          # all epochs run, and the best is kept
    # images_per_patient: 100             # a fifth of the training, for patients with 500 tiles
    imbalance: weights
    augment: none
    pooling: mean

primary: swin

sensitivity:
  pooling: true
  influential: 5
  tiles: [10, 50, 100, 250]               # the same patients, where the paper compares others
  # patients: [0.25, 0.5]                 # fits everything again for each share
  # tissue: true                          # cuts the slides and fits everything again

explain: {reader_study: 20}               # of each outcome; the paper reads 15 of each error
