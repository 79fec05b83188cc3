# The trained rows of Kang and McAuley's table III. They train BPR, FPMC and TransRec by Adam, and
# search the dimensions and the penalty on validation. Our `bpr` has only SGD, so it is left out.
extends: ../kang-2018.yaml

experiments:
  sampled:
    models:
      - {use: sasrec, with: {recipe: published, epochs: 201}}
      - use: fpmc
        with: &adam {recipe: published, optimizer: adam, lr: 0.001, batch_size: 512, epochs: 200, patience: 20}
        tune: &search {trials: 25, space: {dim: [10, 20, 30, 40, 50], l2: [0.0001, 0.001, 0.01, 0.1, 1]}}
      - {use: transrec, with: *adam, tune: *search}
