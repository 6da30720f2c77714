questions:
  - id: small-network
    lesson: scaling-the-target
    kind: prediction
    text: >-
      A small neural network predicts a temperature from raw numbers between 0 and 100. It is trained eight times,
      with different seeds and no scaling. How does it do?
    options:
      - text: Mostly badly, now and then well
        right: true
        explanation: >-
          Large inputs push parts of the network to their limits, where they stop learning. A lucky start escapes.
        claims:
          - {run: Inputs and target scaled, above: Nothing scaled, by: 0.3}
      - text: Well every time
        explanation: That is what happens once the numbers are scaled.
      - text: Equally badly every time
        explanation: The seed matters a great deal. One run alone could fool you either way.
    evidence:
      - label: Nothing scaled
        recipe:
          dataset: tclab
          seed: 14
          splits: 8
          steps:
            - {block: split, test_size: 0.2}
            - {block: mlp, hidden_layer_sizes: [3, 3], activation: tanh, solver: lbfgs, max_iter: 5000}
      - label: Inputs and target scaled
        recipe:
          dataset: tclab
          seed: 14
          splits: 8
          steps:
            - {block: split, test_size: 0.2}
            - {block: standard_scaler}
            - {block: scale_target}
            - {block: mlp, hidden_layer_sizes: [3, 3], activation: tanh, solver: lbfgs, max_iter: 5000}

  - id: going-back
    lesson: scaling-the-target
    text: >-
      A temperature was scaled by y = a(x − b), with a = 0.5 and b = 25. The model predicts y = 2. What is that in °C?
    options:
      - text: 2 °C
        explanation: That is still in scaled units. It has to be scaled back.
      - text: 26 °C
        explanation: That multiplies by a once more. To undo it, divide by a.
      - text: 29 °C
        right: true
        explanation: x = y ÷ a + b = 2 ÷ 0.5 + 25 = 29. This is what inverse_transform does.

  - id: which-target
    lesson: scaling-the-target
    text: The target is the column that you predict. Which target may be scaled?
    options:
      - text: Species, coded as 0, 1 and 2
        explanation: Those numbers are only names. There is nothing halfway between two species.
      - text: A house price
        right: true
        explanation: It is a quantity. Fit its scaler on the training rows, and scale the predictions back.
      - text: 'None: it always leaks'
        explanation: It does not leak, as long as its scaler learns from the training rows only.

  - id: way-back
    lesson: scaling-the-target
    kind: code
    text: Which line gives the predictions in °C?
    code: |
      model.fit(x_scaler.fit_transform(X_train), y_scaler.fit_transform(y_train))
      guesses = model.predict(x_scaler.transform(X_test))
    options:
      - text: y_scaler.inverse_transform(guesses)
        right: true
        explanation: The model answers in the scaled target's units, and that same scaler knows the way back.
      - text: y_scaler.transform(guesses)
        explanation: The guesses are scaled already. This scales them a second time.
      - text: x_scaler.inverse_transform(guesses)
        explanation: That scaler holds the inputs' numbers, not the target's.
