questions:
  - id: postcode-share
    lesson: everyday-pandas
    kind: prediction
    text: >-
      500 borrowers live in about 200 postcodes, and the postcode tells nothing about who pays late. You add a column
      with each postcode's share of late payers. Then you split, train and test. What happens to the score?
    options:
      - text: 'Nothing: the postcode tells nothing'
        explanation: The postcode tells nothing, but the new column does. It was made from the answers.
        claims:
          - {run: 'Shares, then split', near: 'Split, then cross-fit', by: 0.03}
      - text: It falls a little
        explanation: That can happen with a useless column. But this one holds part of each row's own answer.
        claims:
          - {run: 'Shares, then split', below: 'Split, then cross-fit'}
      - text: It rises a lot
        right: true
        explanation: Each postcode has two or three borrowers, so a test row's share is largely its own answer.
        claims:
          - {run: 'Shares, then split', above: 'Split, then cross-fit', by: 0.15}
    evidence:
      - label: Split, then cross-fit
        recipe:
          dataset: loans
          steps: [{block: split}, {block: target_encode}, {block: standard_scaler}, {block: logistic}]
      - label: Shares, then split
        recipe:
          dataset: loans
          steps: [{block: target_encode, cross_fit: false}, {block: split}, {block: standard_scaler}, {block: logistic}]

  - id: safe-before-the-split
    lesson: everyday-pandas
    kind: code
    text: Which of these lines is safe to run on the whole table, before the split?
    options:
      - text: df["age"] = df["age"].fillna(df["age"].median())
        explanation: The median is learned from all the rows, test rows included.
      - text: df["age"] = df["age"] / df["age"].max()
        explanation: The largest age is learned from all the rows. This is a scaler, written by hand.
      - text: df["band"] = pd.qcut(df["age"], 4)
        explanation: "`qcut` learns where to cut from all the rows, so that each band gets a quarter of them."
      - text: df["ratio"] = df["debt"] / df["income"]
        right: true
        explanation: Each row uses only its own values. Nothing is learned, so nothing can leak.

  - id: which-window
    lesson: everyday-pandas
    kind: code
    text: Each morning you predict that day's `sales`. Which feature could you really work out by then?
    options:
      - text: df["sales"].shift(1).rolling(7).mean()
        right: true
        explanation: "`shift(1)` moves every value one day later, so the window ends yesterday."
      - text: df["sales"].rolling(7).mean()
        explanation: A window ends on its own row. So this one holds today's sales, which are the answer.
      - text: df["sales"].rolling(7, center=True).mean()
        explanation: This holds today's sales, and three days that have not yet happened.

exercises:
  - id: fill-the-gaps
    lesson: everyday-pandas
    title: Filling the gaps
    story: A few penguins were never measured, so the table has gaps.
    code: |
      df = pd.read_csv("penguins.csv")
      X, y = df[["bill_length_mm", "body_mass_g"]], df["species"]
      X = X.fillna(X.mean())
      X_train, X_test, y_train, y_test = train_test_split(X, y)
      model = make_pipeline(StandardScaler(), KNeighborsClassifier())
      print(model.fit(X_train, y_train).score(X_test, y_test))
    lines: [3]
    hint: Below the split, fill both sides with `X_train.mean()`. Or put a `SimpleImputer()` first in the pipeline.
    solution: |
      df = pd.read_csv("penguins.csv")
      X, y = df[["bill_length_mm", "body_mass_g"]], df["species"]
      X_train, X_test, y_train, y_test = train_test_split(X, y)
      means = X_train.mean()
      X_train, X_test = X_train.fillna(means), X_test.fillna(means)
      model = make_pipeline(StandardScaler(), KNeighborsClassifier())
      print(model.fit(X_train, y_train).score(X_test, y_test))
    explanation: "`X.mean()` is a fit without the word `fit`. It reads no label, and here it cost next to nothing."
    evidence:
      - label: As written
        recipe: &gaps
          dataset: penguins_full
          features: [bill_length_mm, body_mass_g]
          steps: [{block: impute}, {block: split}, {block: standard_scaler}, {block: knn}]
      - label: Mended
        recipe:
          <<: *gaps
          steps: [{block: split}, {block: impute}, {block: standard_scaler}, {block: knn}]

  - id: column-transformer
    lesson: everyday-pandas
    title: Numbers and words
    story: A `ColumnTransformer` gives each kind of column its own step. This script predicts a waiter's tip.
    code: |
      df = pd.read_csv("tips.csv")
      X, y = df[["total_bill", "size", "day"]], df["tip"]
      prepare = ColumnTransformer([
          ("numbers", StandardScaler(), ["total_bill", "size"]),
          ("words", OneHotEncoder(), ["day"]),
      ])
      X = prepare.fit_transform(X)
      print(cross_val_score(Ridge(), X, y).mean())
    lines: [7]
    hint: "`cross_val_score` fits afresh only what it is given. Give it `make_pipeline(prepare, Ridge())`."
    solution: |
      df = pd.read_csv("tips.csv")
      X, y = df[["total_bill", "size", "day"]], df["tip"]
      prepare = ColumnTransformer([
          ("numbers", StandardScaler(), ["total_bill", "size"]),
          ("words", OneHotEncoder(), ["day"]),
      ])
      model = make_pipeline(prepare, Ridge())
      print(cross_val_score(model, X, y).mean())
    explanation: >-
      A `ColumnTransformer` is tidy, but it guards nothing: it learns from whatever rows it is given. These two steps
      read no label, and here they cost next to nothing.
    evidence:
      - label: As written
        recipe: &tips
          dataset: tips
          features: [total_bill, size, day]
          steps: [{block: standard_scaler}, {block: one_hot}, {block: cross_validate}, {block: ridge}]
      - label: Mended
        recipe:
          <<: *tips
          steps: [{block: cross_validate}, {block: standard_scaler}, {block: one_hot}, {block: ridge}]

  - id: risky-postcodes
    lesson: everyday-pandas
    title: Two new columns
    story: Someone made two new columns to predict who pays late. One of them is harmless.
    code: |
      df = pd.read_csv("loans.csv")
      df["wage"] = np.log(df["income"])
      df["risk"] = df.groupby("postcode")["late"].transform("mean")
      train, test = train_test_split(df)
      columns = ["wage", "debt", "risk"]
      model = make_pipeline(StandardScaler(), LogisticRegression())
      model.fit(train[columns], train["late"])
      print(model.score(test[columns], test["late"]))
    lines: [3]
    hint: >-
      Make the column below the split, with `encoder = TargetEncoder()`. The training rows get
      `encoder.fit_transform(train[["postcode"]], train["late"])`. The test rows get `encoder.transform(test[["postcode"]])`.
    solution: |
      df = pd.read_csv("loans.csv")
      df["wage"] = np.log(df["income"])
      train, test = train_test_split(df)
      encoder = TargetEncoder()
      train["risk"] = encoder.fit_transform(train[["postcode"]], train["late"])
      test["risk"] = encoder.transform(test[["postcode"]])
      columns = ["wage", "debt", "risk"]
      model = make_pipeline(StandardScaler(), LogisticRegression())
      model.fit(train[columns], train["late"])
      print(model.score(test[columns], test["late"]))
    explanation: >-
      The logarithm uses each row alone. The group mean reads other rows, and their answers. `TargetEncoder`
      cross-fits it: each training row gets its mean from other training rows, so never from its own answer.
    evidence:
      - label: As written
        recipe:
          dataset: loans
          steps: [{block: target_encode, cross_fit: false}, {block: split}, {block: standard_scaler}, {block: logistic}]
      - label: Mended
        recipe:
          dataset: loans
          steps: [{block: split}, {block: target_encode}, {block: standard_scaler}, {block: logistic}]

  - id: recent-form
    lesson: everyday-pandas
    title: Beating the market
    story: Each morning this model says whether a price will rise that day. Its folds follow time, as they should.
    code: |
      df = pd.read_csv("shares.csv").sort_values("day")
      df["form"] = df["rose"].rolling(5).mean()
      df = df.dropna()
      X, y = df[["yesterday", "traded", "form"]], df["rose"]
      model = make_pipeline(StandardScaler(), LogisticRegression())
      print(cross_val_score(model, X, y, cv=TimeSeriesSplit()).mean())
    lines: [2]
    hint: Which five days are in today's window? `shift(1)` moves a column one day later.
    solution: |
      df = pd.read_csv("shares.csv").sort_values("day")
      df["form"] = df["rose"].shift(1).rolling(5).mean()
      df = df.dropna()
      X, y = df[["yesterday", "traded", "form"]], df["rose"]
      model = make_pipeline(StandardScaler(), LogisticRegression())
      print(cross_val_score(model, X, y, cv=TimeSeriesSplit()).mean())
    explanation: >-
      A window ends on its own row, so today's answer was a fifth of today's feature. Moving the line below the split
      would not have helped. The leak is inside each row.
    evidence:
      - label: As written
        recipe:
          dataset: shares
          steps:
            - {block: rolling, window: 5, reach: present}
            - {block: cross_validate, method: by_time}
            - {block: impute}
            - {block: standard_scaler}
            - {block: logistic}
      - label: Mended
        recipe:
          dataset: shares
          steps:
            - {block: rolling, window: 5}
            - {block: cross_validate, method: by_time}
            - {block: impute}
            - {block: standard_scaler}
            - {block: logistic}

  - id: even-the-classes
    lesson: everyday-pandas
    title: Too few faults
    story: Only one machine in ten is worn. `SMOTE` makes up new worn rows, each between two real ones.
    code: |
      df = pd.read_csv("machines.csv")
      X, y = df.drop(columns="state"), df["state"]
      X, y = SMOTE().fit_resample(X, y)
      X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y)
      model = make_pipeline(StandardScaler(), KNeighborsClassifier())
      model.fit(X_train, y_train)
      print(balanced_accuracy_score(y_test, model.predict(X_test)))
    lines: [3]
    hint: Split first. Then resample `X_train` and `y_train`, and leave the test rows as they are.
    solution: |
      df = pd.read_csv("machines.csv")
      X, y = df.drop(columns="state"), df["state"]
      X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y)
      X_train, y_train = SMOTE().fit_resample(X_train, y_train)
      model = make_pipeline(StandardScaler(), KNeighborsClassifier())
      model.fit(X_train, y_train)
      print(balanced_accuracy_score(y_test, model.predict(X_test)))
    explanation: Made before the split, a test row has its near copies among the training rows.
    evidence:
      - label: As written
        recipe: &rare
          dataset: rare
          metric: balanced_accuracy
          steps: [{block: smote}, {block: split, method: stratified}, {block: standard_scaler}, {block: knn}]
      - label: Mended
        recipe:
          <<: *rare
          steps: [{block: split, method: stratified}, {block: smote}, {block: standard_scaler}, {block: knn}]
