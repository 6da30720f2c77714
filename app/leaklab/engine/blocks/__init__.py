"""The registry. The palette, each block's form, the API schema and the export all follow from `Step`."""

from typing import Annotated, get_args

from pydantic import Field

from leaklab.engine.blocks.base import Block
from leaklab.engine.blocks.boundaries import CrossValidate, Split
from leaklab.engine.blocks.encoders import OneHot, TargetEncode
from leaklab.engine.blocks.models import Boosting, Forest, Knn, Logistic, Mlp, Ridge, Svm, Tree
from leaklab.engine.blocks.prepare import Impute, Pca, Polynomial, SelectKBest
from leaklab.engine.blocks.resamplers import Oversample, Smote
from leaklab.engine.blocks.rolling import Rolling
from leaklab.engine.blocks.scalers import MaxAbsScaler, MinMaxScaler, RobustScaler, ScaleTarget, StandardScaler

Step = Annotated[
    Split
    | CrossValidate
    | StandardScaler
    | MinMaxScaler
    | RobustScaler
    | MaxAbsScaler
    | ScaleTarget
    | Impute
    | OneHot
    | TargetEncode
    | SelectKBest
    | Pca
    | Polynomial
    | Rolling
    | Oversample
    | Smote
    | Knn
    | Svm
    | Logistic
    | Ridge
    | Tree
    | Forest
    | Boosting
    | Mlp,
    Field(discriminator="block"),
]

BLOCKS: dict[str, type[Block]] = {block.model_fields["block"].default: block for block in get_args(get_args(Step)[0])}
