"""Builds the data of other memory systems, in the shapes of mem0 2.2, Graphiti 0.31 and Zep 3 and 4."""


def memory(id, text, user="ana", made="2024-03-01T09:00:00-08:00", **more):
    fields = {"hash": "9b1c", "metadata": None, "created_at": made, "updated_at": None, "user_id": user}
    return {"id": id, "memory": text, **fields, **more}


def node(id, name, group="ana"):
    return {
        "uuid": id,
        "name": name,
        "group_id": group,
        "labels": ["Entity"],
        "summary": "",
        "attributes": {},
    }


def edge(id, name, fact, start=None, end=None, group="ana", ends=("n1", "n2"), **more):
    return {
        "uuid": id,
        "group_id": group,
        "source_node_uuid": ends[0],
        "target_node_uuid": ends[1],
        "created_at": "2024-06-01T10:00:00Z",
        "name": name,
        "fact": fact,
        "fact_embedding": [0.1, 0.2],
        "episodes": ["p0"],
        "expired_at": None,
        "valid_at": start,
        "invalid_at": end,
        **more,
    }


def episode(id, content, at="2020-01-05T09:00:00Z", group="ana", source="message"):
    return {
        "uuid": id,
        "name": f"ep-{id}",
        "group_id": group,
        "labels": [],
        "created_at": "2024-06-01T10:00:00Z",
        "source": source,
        "source_description": "chat",
        "content": content,
        "valid_at": at,
        "entity_edges": [],
    }
