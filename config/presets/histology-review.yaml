# The H&E systems of the review, on one cohort and one split. Put in your own paths and labels, and
# delete what you lack the data for. It wants a GPU. docs/methods.md has each system's departures.
#
# The review gives few training settings, so optimiser, epochs and augmentation are our defaults.
# All networks stop early on inner patients, who also calibrate them, since pooled tiles are no risk.
title: Published H&E systems, side by side
patients: data/patients.csv
id: patient
site: hospital
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
external:
  harbour: {where: {hospital: [Harbour]}}
split: {test: 0.2, folds: 3, seed: 0}

# Frozen, so that a small folder serves. `epochs` fine-tunes it, as in Kather 2019.
tissue: {classes: data/tissue_classes, network: resnet18}

sources:
  clinical: {kind: table, columns: [age, sex]}
  expression: {kind: table, file: data/expression.csv}
  he: {kind: slides, files: "data/slides/{patient}-*"}
  three_scales: {kind: slides, files: "data/slides/{patient}-*", context: [2, 4]}

models:
  # Kather 2019: the last block learns, for the last ten layers. Tiles vote about the prevalence,
  # since classes are not undersampled.
  kather: {source: he, network: resnet18, freeze: 0.85, pooling: majority}

  # Echle 2020, and the other networks that were tried for it. The review does not say how its
  # ShuffleNet was modified. For tumour drawn by hand, give the source `outlines`.
  shufflenet: {source: he, network: shufflenet_v2_x1_0}
  densenet: {source: he, network: densenet121}
  inception: {source: he, network: inception_v3}

  # Cao 2020: two learners on one network's tile scores, out of fold since it is too sure of its
  # training tiles. Their vote is below.
  resnet: {source: he, network: resnet18}
  palhi: {image_scores: resnet, summary: histogram, learner: xgboost}
  bag_of_words: {image_scores: resnet, summary: words, bins: 20, learner: naive_bayes}

  # Wang 2020: a second round on the first round's own scores. Both pool by the mean, to compare
  # with `resnet`. Wang's best is the third line.
  hard_labels: {source: he, network: resnet18, relabel: hard}
  soft_labels: {source: he, network: resnet18, relabel: soft}
  # wang: {image_scores: soft_labels, summary: histogram, learner: xgboost}

  # Schmauch 2020: gene expression first, then the label from that representation. Only training
  # patients' expression is learnt, and attention pools the tiles, to compare with `attention`.
  he2rna: {source: he, encoder: resnet50, learner: attention, pretrain: expression}

  # The source unlearns the tumour type, on Inception-V3. For several cancers in one table, name
  # that column. ResNet-18 is to compare with `resnet`.
  adversarial: {source: he, network: resnet18, unlearn: hospital}

  # Hong 2021. One ResNet-18 stands for three InceptionResNets, to compare with `resnet`.
  panoptes: {source: three_scales, network: resnet18, with: clinical}

  # Beyond the review. docs/encoders.md has the foundation models.
  attention: {source: he, encoder: resnet50, learner: attention}
  transformer: {source: he, encoder: resnet50, learner: transformer}

ensembles:
  cao: {method: weighted, of: [palhi, bag_of_words]}

# Cao adds 10 to 70% of a new cohort. Here networks go on from their weights, which spares a whole fit.
transfer: {cohort: harbour, shares: [0.1, 0.4, 0.7], models: [resnet, attention]}

sensitivity:
  models: [resnet, attention]
  patients: [0.5]
  tiles: [1, 3, 10, 30, 100]
  biopsy: [1, 2, 4]
  pooling: true
  influential: 3
  correlate: [age]                        # the review's are mutational burden and immune signatures
  # tissue: true                          # each of these cuts the slides and fits the models again
  # stain: true

# report: {subgroups: [grade, side, specimen]}      # Echle's, besides the stage
explain: {models: [kather, attention]}
