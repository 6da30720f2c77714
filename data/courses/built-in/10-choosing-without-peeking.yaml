questions:
  - id: best-of-fifty
    lesson: choosing-without-peeking
    kind: prediction
    text: >-
      You try 50 honest pipelines on the same 50 test rows, and keep the one that scores best. How will it do on new
      rows?
    options:
      - text: Worse than its test score
        right: true
        explanation: It won partly because those 50 rows happened to suit it. New rows will not be so kind.
      - text: As well as its test score
        explanation: That holds for one try. The best of 50 was picked for its luck as well as its skill.
      - text: Better than its test score
        explanation: That can happen, but seldom. A try that was unlucky on the test rows does not win.

  - id: which-score
    lesson: choosing-without-peeking
    text: You pick the best of many models on a validation set. Which of its scores do you report?
    options:
      - text: Its score on the validation set
        explanation: It was chosen for being high, so it holds the winner's luck.
      - text: Its score on a test set that you have not yet used
        right: true
        explanation: Those rows had no say in the training or in the choice.
      - text: Whichever of the two is higher
        explanation: That is one more choice made by looking at the scores.

  - id: nested-line
    lesson: choosing-without-peeking
    kind: code
    text: The table is too small to spare a test set. Which line tells how well the tuned model does on new rows?
    code: |
      search = GridSearchCV(pipe, grid, cv=5)
      search.fit(X, y)
    options:
      - text: search.best_score_
        explanation: That is the best of many tries, on the very folds that chose it.
      - text: search.score(X, y)
        explanation: The winner was trained on these rows, so this rewards remembering.
      - text: cross_val_score(search.best_estimator_, X, y).mean()
        explanation: The model is trained afresh, but its settings were chosen with all these rows in view.
      - text: cross_val_score(search, X, y).mean()
        right: true
        explanation: This is nested. Each outer fold tests the winner of a search that never saw it.

exercises:
  - id: best-k
    lesson: choosing-without-peeking
    title: The best number of neighbours
    story: This script tries four settings, and reports how good the best one is. Which line does the choosing?
    code: |
      X, y = load_wine(return_X_y=True)
      X_train, X_test, y_train, y_test = train_test_split(X, y)
      models = [KNeighborsClassifier(k).fit(X_train, y_train) for k in (1, 3, 5, 9)]
      best = max(models, key=lambda model: model.score(X_test, y_test))
      print(best.score(X_test, y_test))
    lines: [4]
    hint: Split the training rows once more, to get `X_val` and `y_val`. Choose on those.
    solution: |
      X, y = load_wine(return_X_y=True)
      X_rest, X_test, y_rest, y_test = train_test_split(X, y)
      X_train, X_val, y_train, y_val = train_test_split(X_rest, y_rest)
      models = [KNeighborsClassifier(k).fit(X_train, y_train) for k in (1, 3, 5, 9)]
      best = max(models, key=lambda model: model.score(X_val, y_val))
      print(best.score(X_test, y_test))
    explanation: The rows that choose the winner cannot also judge it. The test rows are now opened once, at the end.

  - id: search-too-soon
    lesson: choosing-without-peeking
    title: Tuned, then tested
    story: This one has a search and a test set. Something is still in the wrong order.
    code: |
      X, y = load_breast_cancer(return_X_y=True)
      pipe = make_pipeline(StandardScaler(), SVC())
      search = GridSearchCV(pipe, {"svc__C": [0.1, 1, 10, 100]})
      search.fit(X, y)
      X_train, X_test, y_train, y_test = train_test_split(X, y)
      pipe.set_params(**search.best_params_).fit(X_train, y_train)
      print(pipe.score(X_test, y_test))
    lines: [4]
    hint: Which rows did the search use to choose? Split first.
    solution: |
      X, y = load_breast_cancer(return_X_y=True)
      X_train, X_test, y_train, y_test = train_test_split(X, y)
      pipe = make_pipeline(StandardScaler(), SVC())
      search = GridSearchCV(pipe, {"svc__C": [0.1, 1, 10, 100]})
      search.fit(X_train, y_train)
      print(search.score(X_test, y_test))
    explanation: The final model never trained on the test rows, but its setting was chosen with their help.
