"""What images hold beside packages, and what they leave out of them."""

from orchestrator.base.model import Model
from orchestrator.knowledge import data


class Trim(Model):
    leave_out: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()


class ImageRecipe(Model):
    shared_folders: tuple[str, ...]
    links: dict[str, str]
    texts: dict[str, str]
    loaders: dict[str, str]
    python_links: dict[str, str]
    everywhere: Trim
    prefixes: dict[str, Trim]

    def trim_of(self, prefix: str) -> Trim:
        usual, own = self.everywhere, self.prefixes.get(prefix, Trim())
        return Trim(leave_out=usual.leave_out + own.leave_out, keep=usual.keep + own.keep)


image_recipe = data.loader("images.yaml", ImageRecipe)
