"""A chat loop that remembers from one run to the next. End it with Ctrl-D.

Choose any litellm model, such as: KGMEM_LLM=ollama_chat/llama3.2 python examples/chat_agent.py
"""

import os
import sys
import uuid

from kgmem import Memory

MODEL = os.environ.get("KGMEM_LLM") or sys.exit("Set KGMEM_LLM to a model, such as ollama_chat/llama3.2.")
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or litellm fetches a price list as it is imported

import litellm  # noqa: E402

session_id, turns = f"chat-{uuid.uuid4()}", []

with Memory("example-chat") as memory:
    print("Say something.")
    for text in filter(None, map(str.strip, sys.stdin)):
        turns.append({"role": "user", "content": text})
        # Give it every turn that the prompt has: it reads the latest with those before, and repeats none.
        system = f"You are a helpful assistant.\n{memory.context(turns, session_id=session_id)}"
        response = litellm.completion(
            model=MODEL,
            messages=[{"role": "system", "content": system}, *turns],
            api_base=os.environ.get("KGMEM_LLM_API_BASE"),
        )
        turns.append({"role": "assistant", "content": response.choices[0].message.content})
        print(turns[-1]["content"])
        memory.add(turns[-2:], session_id=session_id)
