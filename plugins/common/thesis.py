"""How Yakhchi (2020) prepares both Gowalla and Tmall."""

THESIS_RECIPE = (
    {"last_days": 214},
    {"min_item_events": 20},
    {"sessions": "day"},
    {"min_session_items": 2},
)
