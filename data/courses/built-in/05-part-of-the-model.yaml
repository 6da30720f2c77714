questions:
  - id: forgotten-scaler
    lesson: part-of-the-model
    kind: prediction
    text: >-
      A model learns to spot cancer from min-max scaled rows. It is saved without its scaler, and later given raw
      rows. What happens?
    options:
      - text: It stops with an error
        explanation: The rows have the right number of columns, so nothing complains. That is the danger.
      - text: It answers, but no better than a guess
        right: true
        explanation: Raw rows lie far from everything it learned from, so all of them get one answer.
        claims:
          - {run: With its scaler, above: 0.95, by: 0}
          - {run: Given raw rows, below: 0.65, by: 0}
      - text: It works a little less well
        explanation: It is far worse than that. The model knows only numbers near 0 to 1.
    evidence:
      - label: With its scaler
        recipe:
          dataset: cancer
          steps: [{block: split}, {block: minmax_scaler}, {block: svm}]
      - label: Given raw rows
        recipe:
          dataset: cancer
          steps: [{block: split}, {block: minmax_scaler, on_test: skip}, {block: svm}]

  - id: leaking-line
    lesson: part-of-the-model
    kind: code
    text: >-
      This code tunes a model by cross-validation. Which line lets a step learn from rows that are later used to check
      it?
    options:
      - text: X_train, X_test, y_train, y_test = train_test_split(X, y)
        explanation: Splitting first is right. Nothing has learned anything yet.
      - text: scaled = scaler.fit_transform(X_train)
        right: true
        explanation: >-
          The scaler sees all the training rows, and so every fold that the search will hold back. Put it in a
          pipeline, and search over that.
        claims:
          - {run: 'Scale once, then search', finding: fit_outside_folds}
          - {run: Pipeline inside the search, finding: none}
      - text: search = GridSearchCV(SVC(), grid, cv=5)
        explanation: This only sets the search up. The mend goes here, but the leak has already happened.
      - text: search.fit(scaled, y_train)
        explanation: The search keeps its folds apart. But the rows it is given were already scaled together.
      - text: search.score(scaler.transform(X_test), y_test)
        explanation: The test rows are only transformed, which is right.
    evidence:
      - label: Pipeline inside the search
        recipe:
          dataset: cancer
          splits: 10
          steps:
            - {block: split}
            - {block: cross_validate, grid: {svm.C: [0.1, 1, 10]}}
            - {block: minmax_scaler}
            - {block: svm}
      - label: Scale once, then search
        recipe:
          dataset: cancer
          splits: 10
          steps:
            - {block: split}
            - {block: minmax_scaler}
            - {block: cross_validate, grid: {svm.C: [0.1, 1, 10]}}
            - {block: svm}

  - id: scale-then-search
    lesson: part-of-the-model
    text: >-
      On the cancer data, scaling once before a search scores about the same as a pipeline inside the search. Why
      still use the pipeline?
    options:
      - text: It always scores higher
        explanation: It does not. Its job is to make the score honest, not high.
      - text: It is faster
        explanation: It does a little more work, since it fits the scaler again in every fold.
      - text: It stays honest whatever step you add
        right: true
        explanation: Swap the scaler for a step that reads the labels, and the same leak can become huge.
        claims:
          - {run: 'Scale once, then search', near: Pipeline inside the search, by: 0.005}
          - {run: 'Scale once, then search', finding: fit_outside_folds}
    evidence:
      - label: Pipeline inside the search
        recipe:
          dataset: cancer
          splits: 10
          steps:
            - {block: split}
            - {block: cross_validate, grid: {svm.C: [0.1, 1, 10]}}
            - {block: minmax_scaler}
            - {block: svm}
      - label: Scale once, then search
        recipe:
          dataset: cancer
          splits: 10
          steps:
            - {block: split}
            - {block: minmax_scaler}
            - {block: cross_validate, grid: {svm.C: [0.1, 1, 10]}}
            - {block: svm}
