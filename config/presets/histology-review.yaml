# The H&E systems of the review, on one cohort and one split. Put in your own paths and labels, and
# delete what you lack the data for. It wants a GPU. docs/systems.md says where each departs from its
# source; all stop early on inner patients, who also calibrate them.
title: Published H&E systems, side by side
patients: data/patients.csv
id: patient
site: hospital
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
external:
  harbour: {where: {hospital: [Harbour]}}
split: {test: 0.2, folds: 3, seed: 0}

tissue: {classes: data/tissue_classes, network: resnet18}

sources:
  clinical: {kind: table, columns: [age, sex]}
  expression: {kind: table, file: data/expression.csv}
  he: {kind: slides, files: "data/slides/{patient}-*"}
  three_scales: {kind: slides, files: "data/slides/{patient}-*", context: [2, 4]}

models:
  # Kather 2019: the last block alone learns, and tiles vote.
  kather: {source: he, network: resnet18, freeze: 0.85, pooling: majority}

  # Echle 2020, and the other networks that were tried for it.
  shufflenet: {source: he, network: shufflenet_v2_x1_0}
  densenet: {source: he, network: densenet121}
  inception: {source: he, network: inception_v3}

  # Cao 2020: two learners on one network's out-of-fold tile scores. Their vote is below.
  resnet: {source: he, network: resnet18}
  palhi: {image_scores: resnet, summary: histogram, learner: xgboost}
  bag_of_words: {image_scores: resnet, summary: words, bins: 20, learner: naive_bayes}

  # Wang 2020: a second round on the first round's own scores.
  hard_labels: {source: he, network: resnet18, relabel: hard}
  soft_labels: {source: he, network: resnet18, relabel: soft}

  # Schmauch 2020: gene expression first, then the label from that representation.
  he2rna: {source: he, encoder: resnet50, learner: attention, pretrain: expression}

  # For several cancers in one table, name the column of tumour types instead.
  adversarial: {source: he, network: resnet18, unlearn: hospital}

  # Hong 2021.
  panoptes: {source: three_scales, network: resnet18, with: clinical}

  # Beyond the review. docs/encoders.md has the foundation models.
  attention: {source: he, encoder: resnet50, learner: attention}
  transformer: {source: he, encoder: resnet50, learner: transformer}

ensembles:
  cao: {method: weighted, of: [palhi, bag_of_words]}

transfer: {cohort: harbour, shares: [0.1, 0.3, 0.5], models: [resnet, attention]}

sensitivity:
  models: [resnet, attention]
  patients: [0.5]
  tiles: [1, 3, 10, 30, 100]
  biopsy: [1, 2, 4]
  pooling: true
  influential: 3
  correlate: [age]
  # tissue: true                          # each of these cuts the slides and fits the models again
  # stain: true

# report: {subgroups: [specimen]}         # biopsy against resection
explain: {models: [kather, attention]}
