# Chapter 5 on Amazon's Musical Instruments, a small download. It is not the thesis's data, so its
# figures cannot be held against the printed ones.
extends: chapter5.yaml
title: "Yakhchi 2020, chapter 5: APAR, on Musical Instruments"

replace:
  video: [instruments]
  video-shares: [instruments-shares]
  video-sparse: [instruments-sparse]

datasets:
  instruments: {like: video, with: {category: Musical_Instruments}}
  instruments-shares: {like: video-shares, with: {category: Musical_Instruments}}
  instruments-sparse:
    like: video-sparse
    with: {category: Musical_Instruments}
    split: {with: {users: 250}}  # its 900 items are too few for more

experiments:
  table-5.3: {seeds: [0, 1, 2]}
  personality: {seeds: [0, 1, 2]}

  five-folds:
    like: demo
    title: All models, by five-fold cross-validation
    datasets: [instruments]
    models: [thesis, plain]
    seeds: [0, 1, 2]
    # Reference values and alarms for bugs. They are not targets.
    expect:
      - {model: global-mean, metric: rmse, value: 0.894, within: 0.002}
      - {model: biases, metric: rmse, value: 0.867, within: 0.005}
      - {model: apar, metric: rmse, at_most: 0.89}
