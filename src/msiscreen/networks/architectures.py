"""Networks and layers that published models need, and that timm does not have."""

from typing import Any

from timm.layers.helpers import to_2tuple
from timm.layers.mlp import SwiGLUPacked
from timm.models import build_model_with_cfg, generate_default_cfgs, register_model
from torch import Tensor, nn
from torchvision.models import ShuffleNet_V2_X1_0_Weights, ShuffleNetV2


class ConvStem(nn.Module):
    """CTransPath's patch embedding (Wang et al. 2022): two strided convolutions, then a 1 × 1."""

    def __init__(self, img_size: Any, embed_dim: int, norm_layer: Any, **_: Any) -> None:
        super().__init__()
        self.grid_size = tuple(side // 4 for side in to_2tuple(img_size))
        layers: list[nn.Module] = []
        for before, after in ((3, embed_dim // 8), (embed_dim // 8, embed_dim // 4)):
            layers += [
                nn.Conv2d(before, after, 3, 2, 1, bias=False),
                nn.BatchNorm2d(after),
                nn.ReLU(),
            ]
        self.proj = nn.Sequential(*layers, nn.Conv2d(embed_dim // 4, embed_dim, 1))
        self.norm = norm_layer(embed_dim)

    def forward(self, images: Tensor) -> Any:
        return self.norm(self.proj(images).permute(0, 2, 3, 1))


# The layers that `options` can name, since a config cannot hold a class.
LAYERS = {"ConvStem": ConvStem, "SwiGLUPacked": SwiGLUPacked, "SiLU": nn.SiLU}


class ShuffleNet(ShuffleNetV2):
    """torchvision's ShuffleNet V2, with the methods of a timm model."""

    fc: nn.Module

    def __init__(self, num_classes: int = 1000, in_chans: int = 3) -> None:
        super().__init__([4, 8, 4], [24, 116, 232, 464, 1024])
        self.num_features = 1024
        self.reset_classifier(num_classes)

    def reset_classifier(self, num_classes: int) -> None:
        self.num_classes = num_classes
        self.fc = nn.Linear(self.num_features, num_classes) if num_classes else nn.Identity()

    def get_classifier(self) -> nn.Module:
        return self.fc

    def group_matcher(self, coarse: bool) -> dict[str, Any]:
        return {"stem": "^conv1", "blocks": r"^stage(\d+)\.(\d+)"}

    def forward_features(self, images: Tensor) -> Any:
        early = self.maxpool(self.conv1(images))
        return self.conv5(self.stage4(self.stage3(self.stage2(early))))

    def forward_head(self, features: Tensor) -> Any:
        return self.fc(features.mean([2, 3]))


# timm looks for this name in the module that registers a model.
default_cfgs = generate_default_cfgs(
    {
        "shufflenet_v2_x1_0.tv_in1k": {
            "url": ShuffleNet_V2_X1_0_Weights.IMAGENET1K_V1.url,
            "classifier": "fc",
        }
    }
)


@register_model
def shufflenet_v2_x1_0(pretrained: bool = False, **arguments: Any) -> Any:
    return build_model_with_cfg(ShuffleNet, "shufflenet_v2_x1_0", pretrained, **arguments)
