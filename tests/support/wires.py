"""The request and reply formats of Anthropic, Gemini and OpenAI's Responses, for the scripted model.

`read` gives a request's `messages` and `tools` as chat completions has them, so that tests read all hosts
alike. `write` turns an assistant's message in that shape into a content type and a body.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple


class Wire(NamedTuple):
    read: Callable
    write: Callable


def wire_of(path):
    """None for chat completions."""
    if "/messages" in path:
        return Wire(_read_anthropic, _write_anthropic)
    if "/responses" in path:
        return Wire(_read_responses, _write_responses)
    return Wire(_read_gemini, _write_gemini) if "/v1beta/" in path else None


def _said(role, content):
    parts = [{"text": content}] if isinstance(content, str) else content or []
    return {"role": role, "content": "\n".join(part.get("text", "") for part in parts)}


def _calls(message):
    for each in message.get("tool_calls", []):
        yield each["id"], each["function"]["name"], json.loads(each["function"]["arguments"])


def _stream(events):
    lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return "text/event-stream", "".join(lines)


def _read_anthropic(body):
    messages = [_said("system", body.get("system"))]
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                messages.append(_said("tool", block.get("content")))
            elif block["type"] == "text":
                messages.append(_said(message["role"], [block]))
    tools = [{"function": tool} for tool in body.get("tools", []) if not tool.get("defer_loading")]
    return {"messages": messages, "tools": tools}


def _write_anthropic(message, request):
    if "count_tokens" in request.path:
        return "application/json", json.dumps({"input_tokens": 10})
    blocks = [
        (
            {"type": "tool_use", "id": f"toolu_{id}", "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for id, name, arguments in _calls(message)
    ]
    stop, usage = "tool_use" if blocks else "end_turn", {"input_tokens": 10, "output_tokens": 5}
    if message["content"]:
        blocks.insert(0, ({"type": "text", "text": ""}, {"type": "text_delta", "text": message["content"]}))
    head = {"id": f"msg_{len(request.body['messages'])}", "type": "message", "role": "assistant"}
    head |= {"model": request.body["model"], "content": [], "usage": usage}
    events = [{"type": "message_start", "message": head}]
    for index, (start, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}]
    return _stream([*events, {"type": "message_stop"}])


def _read_responses(body):
    messages, tools = [_said("system", body.get("instructions"))], list(body.get("tools") or [])
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind == "additional_tools":
            tools += item["tools"]
        elif kind.endswith("call_output"):
            messages.append(_said("tool", item["output"]))
        elif kind.endswith("message"):
            messages.append(_said(item.get("role", "user"), item["content"]))
    flat = [
        {**inner, "namespace": tool["name"]} if "tools" in tool else inner
        for tool in tools
        for inner in tool.get("tools", [tool])
    ]
    # Codex's default model calls most tools from JavaScript. The description of `exec` declares them.
    script = next((tool["description"] for tool in flat if tool.get("name") == "exec"), "")
    flat += [
        {"name": name, "scripted": True} for name in re.findall(r"declare const tools: \{ (\w+)", script)
    ]
    return {
        "messages": messages,
        "tools": [{"function": {"name": each.get("type"), **each}} for each in flat],
    }


def _write_responses(message, request):
    items = []
    if text := message["content"]:
        items += [
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        ]
    for id, name, arguments in _calls(message):
        tool = request.tools.get(name, {})
        if tool.get("scripted"):
            script = f"text(await tools.{name}({json.dumps(arguments)}))"
            item, tool = {"type": "custom_tool_call", "name": "exec", "input": script}, request.tools["exec"]
        else:
            item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        items.append({**item, "call_id": id, "namespace": tool.get("namespace")})
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return _stream(
        [
            {"type": "response.created", "response": {"id": "scripted"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": "scripted", "usage": usage}},
        ]
    )


def _read_gemini(body):
    messages = [_said("system", body.get("systemInstruction", {}).get("parts"))]
    for content in body.get("contents", []):
        for part in content["parts"]:
            if response := part.get("functionResponse", {}).get("response"):
                messages.append(_said("tool", response.get("output") or response.get("error")))
            elif "text" in part:
                messages.append(_said("assistant" if content["role"] == "model" else "user", [part]))
    declared = [each for tool in body.get("tools", []) for each in tool.get("functionDeclarations", [])]
    return {"messages": messages, "tools": [{"function": each} for each in declared]}


def _write_gemini(message, request):
    parts = [{"text": message["content"]}] if message["content"] else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in _calls(message)]
    reply = {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }
    if ":stream" in request.path:
        return "text/event-stream", f"data: {json.dumps(reply)}\n\n"
    return "application/json", json.dumps(reply)
