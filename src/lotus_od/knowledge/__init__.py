"""The knowledge base: known tables, and how well each pipeline did on them."""

from lotus_od.knowledge.base import KnowledgeBase, KnownTable, Performance

__all__ = ["KnowledgeBase", "KnownTable", "Performance"]
