"""Strict settings: the base of every plugin's parameters, and of the suite's own schema."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

import pydantic

from harness.base.errors import suggest
from harness.base.source_map import NOWHERE, Items, Section, Spot, Where, locate


def param(default: Any = ..., help: str | None = None, **limits: Any) -> Any:
    """Declare a parameter's default, help and range (`ge`, `gt`, `le`, `lt`)."""
    return pydantic.Field(default, description=help, **limits)


class Params(pydantic.BaseModel):
    """Settings that refuse what they do not know, naming the file and line."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )

    # The key that a bare value stands for: `top` for `{use: top}`.
    shorthand: ClassVar[str | None] = None
    # For a model, what `tune` searches by default, written as in a suite.
    search_space: ClassVar[dict[str, Any]] = {}

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _read(cls, given: Any, validate: pydantic.ModelWrapValidatorHandler[Self]) -> Self:
        if cls.shorthand and isinstance(given, str):
            given = {cls.shorthand: given}
        if not isinstance(given, dict):
            return validate(given)
        section = cls.completed(locate(given, NOWHERE))
        types = _types_by_key(cls)
        for key in section:
            if key not in types:
                raise section.spots[key].where.error(_unknown_key(cls, key))
        values = {key: _meant(key, section[key], section.spots[key], types[key]) for key in section}
        try:
            params = validate(values)
        except pydantic.ValidationError as error:
            raise _first_fault(error, section) from None
        params._remember(section)
        try:
            params.check()
        except ValueError as error:
            raise section.where.error(str(error)) from None
        return params

    @classmethod
    def completed(cls, given: Section) -> Section:
        """Override to fill in values that depend on the given ones."""
        return given

    def check(self) -> None:
        """Override to raise `ValueError` for values that do not go together."""

    def _remember(self, section: Section) -> None:
        pass


class Node(Params):
    """A part of a suite, which can say where any of its keys was written."""

    _section: Section = pydantic.PrivateAttr()

    def _remember(self, section: Section) -> None:
        self._section = section

    def where(self, key: str | None = None, entry: int | str | None = None) -> Where:
        if key is None or key not in self._section:
            return self._section.where
        owner = self._section.spots[key] if entry is None else self._section[key].spots[entry]
        return owner.where


class Recipes(Params):
    """Defaults that work, and `recipe: published` for the settings of the model's source."""

    published: ClassVar[dict[str, Any]] = {}

    recipe: Literal["default", "published"] = param(
        "default", "published restores the source's settings; an explicit parameter wins"
    )

    @classmethod
    def recipe_values(cls) -> dict[str, Any]:
        return cls.published

    @classmethod
    def completed(cls, given: Section) -> Section:
        if given.get("recipe") != "published":
            return given
        if not cls.published:
            raise given.spots["recipe"].where.error("this model has no published recipe")
        return given.with_defaults(cls.recipe_values())


@cache
def _types_by_key(cls: type[Params]) -> dict[str, set[Any]]:
    return {
        field.alias or name: _leaf_types(field.annotation)
        for name, field in cls.model_fields.items()
    }


def _leaf_types(annotation: Any) -> set[Any]:
    arguments = get_args(annotation)
    if get_origin(annotation) is Literal:
        return {type(value) for value in arguments}
    if get_origin(annotation) is Annotated:
        return _leaf_types(arguments[0])
    return set().union(*map(_leaf_types, arguments)) if arguments else {annotation}


def _nested(types: set[Any]) -> list[type[Params]]:
    return [each for each in types if isinstance(each, type) and issubclass(each, Params)]


def _meant(key: str, value: Any, spot: Spot, types: set[Any]) -> Any:
    """The value that was meant, given the types that its key takes."""
    if value is None or isinstance(value, Section | Params) or types & {Any, Section, Items}:
        return value
    if isinstance(value, Items):
        return [_meant(key, entry, entry_spot, types) for entry, entry_spot in value.located()]
    for nested in _nested(types):
        if nested.shorthand:
            return Section(spot.where).put(nested.shorthand, value, spot)
    text = str(value) if spot.text is None else spot.text
    if Path in types:
        return (spot.where.folder / Path(text).expanduser()).resolve()
    if isinstance(value, bool):  # pydantic would take `true` for the number 1
        return value if bool in types else text
    if isinstance(value, int | float) and not types & {int, float}:
        if str in types:
            return text
        if bool in types:  # and it would take 1 for `true`
            raise spot.where.error(f"'{key}' should be true or false; got {text}")
    return value


def _unknown_key(cls: type[Params], key: str) -> str:
    types = _types_by_key(cls)
    hint = suggest(key, types)
    for parent, parent_types in types.items():
        if any(key in _types_by_key(nested) for nested in _nested(parent_types)):
            return f"unknown key '{key}' at this level; it belongs inside '{parent}'"
    if "with" in types and not hint.startswith("did"):
        hint = f"a plugin's parameters belong inside 'with'; here, {hint}"
    return f"unknown key '{key}'; {hint}"


def _first_fault(error: pydantic.ValidationError, section: Section) -> Exception:
    fault = error.errors()[0]
    key, *inner = fault["loc"] or ("",)
    if fault["type"] == "missing":
        return section.where.error(f"'{key}' is missing")
    where: Where = section.spots[str(key)].where if key in section else section.where
    value = section.get(str(key))
    if isinstance(value, Items) and inner and isinstance(inner[0], int):
        where = value.spots[inner[0]].where
    if fault["type"] in ("model_type", "dict_type"):
        wanted = "should be a mapping of keys to values"
    elif fault["type"] == "is_instance_of":
        wanted = "should be a " + ("list" if "Items" in fault["msg"] else "mapping")
    elif fault["type"] == "too_short":
        return where.error(f"'{key}' is empty")
    else:
        wanted = fault["msg"].removeprefix("Input ").removeprefix("Value error, ").split(", un")[0]
    given = "nothing" if fault["input"] is None else f"{fault['input']!r:.60}"
    return where.error(f"'{key}' {wanted}; got {given}")
