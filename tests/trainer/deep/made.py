"""Patches, ready for a network."""

from trainer.deep.examples import prepare
from trainer.labels import choose_roles


def examples_of(patches):
    return prepare(patches, choose_roles(patches.labels, None, (), no_alerts=True, source=patches.source))
