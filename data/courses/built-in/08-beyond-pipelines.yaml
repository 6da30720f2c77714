questions:
  - id: same-patient
    lesson: beyond-pipelines
    kind: prediction
    text: >-
      Each of 60 patients is measured six times. You split the rows at random, and keep every step inside a pipeline.
      Will the test score hold for new patients?
    options:
      - text: 'Yes: a pipeline prevents leaks'
        explanation: Only for the steps inside it. It cannot know that two rows are one person.
      - text: 'No: it will be too low'
        explanation: The test is too easy, not too hard. The model has already met these people.
      - text: 'No: it will be too high'
        right: true
        explanation: The model can recognise the person instead of the illness. Split by patient.
        claims:
          - {run: Split by row, above: Split by patient, by: 0.15}
          - {run: Split by row, finding: subject_overlap}
    evidence:
      - label: Split by row
        recipe:
          dataset: patients
          steps: [{block: split}, {block: standard_scaler}, {block: knn}]
      - label: Split by patient
        recipe:
          dataset: patients
          steps: [{block: split, method: by_subject}, {block: standard_scaler}, {block: knn}]

  - id: shuffled-days
    lesson: beyond-pipelines
    text: >-
      A machine slowly wears out. You want to predict its power use in the coming months. Which days make an honest
      test?
    options:
      - text: The latest days
        right: true
        explanation: 'That is how the model will be used: it learns from the past, and faces the future.'
        claims:
          - {run: Random days, above: The latest days, by: 0.1}
          - {run: The latest days, finding: none}
      - text: Days picked at random
        explanation: Then each test day has training days on both sides. Filling a gap is easier than forecasting.
      - text: Whichever give the best score
        explanation: Picking the test by its score is one more way to fool yourself.
    evidence:
      - label: Random days
        recipe:
          dataset: drift
          steps: [{block: split}, {block: standard_scaler}, {block: knn}]
      - label: The latest days
        recipe:
          dataset: drift
          splits: 1
          steps: [{block: split, method: by_time}, {block: standard_scaler}, {block: knn}]

  - id: known-afterwards
    lesson: beyond-pipelines
    text: At the time of booking, you predict whether a guest will cancel. Which column must be left out?
    options:
      - text: The price of the room
        explanation: The price is known at booking, so the model may use it.
      - text: The amount refunded
        right: true
        explanation: >-
          A refund comes after a cancellation. It gives the answer away, and does not exist yet when you need it.
      - text: How often this guest cancelled before
        explanation: That is fair, as long as it counts only what happened before this booking.

  - id: best-seed
    lesson: beyond-pipelines
    text: You run one honest pipeline on 100 different splits. Which score should you report?
    options:
      - text: The best one
        explanation: That is the luckiest test set, not a better model. New rows will not be so kind.
      - text: The first one above your goal
        explanation: Stopping when you like the result is picking the best in disguise.
      - text: The mean, and how much they vary
        right: true
        explanation: The mean is your best guess for new rows. The spread shows how much is luck.
        claims:
          - {run: 100 splits, finding: none}
    evidence:
      - label: 100 splits
        recipe:
          dataset: patients
          splits: 100
          steps: [{block: split, method: by_subject}, {block: standard_scaler}, {block: knn}]

  - id: folds-by-patient
    lesson: beyond-pipelines
    kind: code
    text: Each patient has several rows, and the model is for new patients. What belongs in the blank?
    code: |
      cross_val_score(pipe, X, y, ______)
    options:
      - text: cv=KFold(5, shuffle=True)
        explanation: Shuffling deals each patient's rows out to several folds.
      - text: cv=GroupKFold(5), groups=patient
        right: true
        explanation: All the rows of one patient are held back together.
      - text: cv=StratifiedKFold(5)
        explanation: That keeps the mix of ill and well in each fold. It knows nothing about patients.
