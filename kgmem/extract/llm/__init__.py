"""The extractor that lets a language model propose facts, and checks each one."""

from kgmem.extract.llm.extractor import LLMExtractor

__all__ = ["LLMExtractor"]
