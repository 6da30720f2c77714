questions:
  - id: beyond-the-maximum
    lesson: fit-transform
    kind: prediction
    text: >-
      A min-max scaler learns from the training values 2, 4 and 6. It turns 2 into 0, and 6 into 1. What does it make
      of a new value, 10?
    options:
      - text: '1'
        explanation: That would need the scaler to learn again, or to cut the value off. By default it does neither.
      - text: An error
        explanation: A scaler takes any number. It does the same sum on all of them.
      - text: '2'
        right: true
        explanation: (10 − 2) ÷ (6 − 2) = 2. The value is beyond anything in training, and the result says so.

  - id: which-call
    lesson: fit-transform
    text: You have called scaler.fit(X_train). Which call gets the test rows ready for the model?
    options:
      - text: scaler.fit_transform(X_test)
        explanation: That forgets the training numbers and learns new ones. The test rows get another ruler.
      - text: scaler.transform(X_test)
        right: true
        explanation: It uses the numbers learned in training, and learns nothing new.
        claims:
          - {run: transform, above: fit_transform, by: 0}
          - {run: fit_transform, above: Not scaled}
          - {run: transform, finding: none}
      - text: 'None: test rows stay as they are'
        explanation: The model learned from scaled numbers. Raw ones mean something else to it.
    evidence:
      - label: transform
        recipe:
          dataset: cancer
          steps: [{block: split}, {block: minmax_scaler}, {block: svm}]
      - label: fit_transform
        recipe:
          dataset: cancer
          steps: [{block: split}, {block: minmax_scaler, on_test: refit}, {block: svm}]
      - label: Not scaled
        recipe:
          dataset: cancer
          steps: [{block: split}, {block: minmax_scaler, on_test: skip}, {block: svm}]

  - id: outside-the-box
    lesson: fit-transform
    text: After min-max scaling, one test value is 1.6. What should you do?
    options:
      - text: 'Nothing: this is expected'
        right: true
        explanation: That row is larger than any training row. It is worth a look, but it is not a bug.
      - text: Fit the scaler again, on all rows
        explanation: Then the test rows shape the scaler, and they are no longer new to it.
      - text: Always cut it down to 1
        explanation: Then “large” and “very large” look the same. Clip only if a later step needs it.

  - id: what-is-printed
    lesson: fit-transform
    kind: code
    text: What does this print?
    code: |
      scaler = MinMaxScaler()
      scaler.fit([[0], [10]])
      scaler.fit_transform([[0], [20]])
      print(scaler.transform([[10]]))
    options:
      - text: "[[1.]]"
        explanation: That was true after line 2. But line 3 fits again, and the first numbers are forgotten.
      - text: "[[0.5]]"
        right: true
        explanation: "`fit_transform` starts with a `fit`. The scaler now runs from 0 to 20, and 10 is halfway."
      - text: "[[0.]]"
        explanation: That would take a new fit on the 10 alone. `transform` learns nothing.
