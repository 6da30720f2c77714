"""Which block of the builder stands for a class, a statistic or a metric."""

from leaklab.codecheck.knowledge import words

_SAME = {
    "standard_scaler": ("StandardScaler", "with_mean with_std"),
    "minmax_scaler": ("MinMaxScaler", "feature_range clip"),
    "robust_scaler": ("RobustScaler", "with_centering with_scaling quantile_range"),
    "maxabs_scaler": ("MaxAbsScaler", ""),
    "impute": ("SimpleImputer Imputer", "strategy"),
    "one_hot": ("OneHotEncoder", ""),
    "target_encode": ("TargetEncoder", ""),
    "select_k_best": ("SelectKBest", "k"),
    "pca": ("PCA", "n_components whiten"),
    "polynomial": ("PolynomialFeatures", "degree interaction_only include_bias"),
    "oversample": ("RandomOverSampler FunctionSampler", ""),
    "smote": ("SMOTE", "k_neighbors"),
    "knn": ("KNeighborsClassifier KNeighborsRegressor", "n_neighbors weights"),
    "svm": ("SVC SVR", "C kernel gamma degree class_weight"),
    "logistic": ("LogisticRegression", "C max_iter class_weight"),
    "ridge": ("Ridge RidgeClassifier", "alpha class_weight"),
    "tree": ("DecisionTreeClassifier DecisionTreeRegressor", "max_depth min_samples_leaf class_weight"),
    "forest": ("RandomForestClassifier RandomForestRegressor", "n_estimators max_depth min_samples_leaf class_weight"),
    "boosting": (
        "HistGradientBoostingClassifier HistGradientBoostingRegressor",
        "max_iter learning_rate max_depth max_leaf_nodes min_samples_leaf l2_regularization class_weight",
    ),
    "mlp": ("MLPClassifier MLPRegressor", "hidden_layer_sizes activation solver alpha max_iter"),
}
_ALIKE = {
    "standard_scaler": "PowerTransformer QuantileTransformer scale zscore",
    "minmax_scaler": "minmax_scale",
    "robust_scaler": "robust_scale",
    "impute": "KNNImputer IterativeImputer",
    "one_hot": "LabelEncoder OrdinalEncoder get_dummies",
    "target_encode": "MeanEncoder CatBoostEncoder LeaveOneOutEncoder",
    "select_k_best": "SelectPercentile RFE RFECV SelectFromModel corr corrwith",
    "pca": "TruncatedSVD KernelPCA IncrementalPCA",
    "oversample": "resample sample choice",
    "smote": "ADASYN BorderlineSMOTE SMOTENC SVMSMOTE SMOTEENN SMOTETomek",
    "svm": "LinearSVC LinearSVR",
    "logistic": "LogisticRegressionCV SGDClassifier Perceptron",
    "ridge": "LinearRegression Lasso ElasticNet RidgeCV LassoCV SGDRegressor",
    "forest": "ExtraTreesClassifier ExtraTreesRegressor",
    "boosting": """GradientBoostingClassifier GradientBoostingRegressor XGBClassifier XGBRegressor LGBMClassifier
        LGBMRegressor CatBoostClassifier CatBoostRegressor AdaBoostClassifier AdaBoostRegressor""",
}
SAME = {name: block for block, (names, _) in _SAME.items() for name in names.split()}
ALIKE = {name: block for block, names in _ALIKE.items() for name in names.split()}
SETTINGS = {block: settings.split() for block, (_, settings) in _SAME.items()}
FIRST_SETTING = words("knn pca polynomial minmax_scaler ridge forest mlp")
"""Their first setting may be given without its name."""
IDLE_SETTINGS = words("""random_state n_jobs verbose copy sparse_output sparse handle_unknown target_type cv smooth func
    kw_args validate probability score_func""")
CHOICES = {
    "strategy": ("mean", "median", "most_frequent"),
    "class_weight": (None, "balanced"),
    "kernel": ("rbf", "linear", "poly", "sigmoid"),
}
MODELS = words("knn svm logistic ridge tree forest boosting mlp")
MIND_ORDER = words("tree forest boosting mlp")
CLASSIFIERS = words("SVC LinearSVC LogisticRegression LogisticRegressionCV Perceptron")
"""Besides those whose names say so."""
TARGET_SCALERS = {"standard_scaler": "standard", "minmax_scaler": "minmax", "robust_scaler": "robust"}
FILLS = {"mean": "mean", "nanmean": "mean", "median": "median", "nanmedian": "median", "mode": "most_frequent"}
SCALES = {
    **dict.fromkeys(("mean", "std"), "standard_scaler"),
    **dict.fromkeys(("min", "max", "ptp"), "minmax_scaler"),
    **dict.fromkeys(("median", "quantile"), "robust_scaler"),
}
METRICS = {
    **{name: name for name in ("accuracy", "balanced_accuracy", "f1", "r2", "roc_auc", "average_precision")},
    **{"mean_absolute_error": "mae", "f1_macro": "f1", "roc_auc_ovr": "roc_auc"},
}
"""By a function's name less `_score`, or a scorer's less `neg_`."""
DATASETS = {"load_breast_cancer": "cancer", "load_wine": "wine", "load_penguins": "penguins_full"}
