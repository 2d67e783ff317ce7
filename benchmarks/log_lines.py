"""The lines that Hermes 0.19 writes to agent.log during a turn. Their times are in UTC."""

from datetime import UTC, datetime


def turn_started(at: float, session: dict, provider: str, history: int, prompt: str) -> str:
    message = (
        f"conversation turn: session={session['id']} model={session['model']} "
        f"provider={provider} platform={session['source']} history={history} "
        f"msg={' '.join(prompt[:80].split())!r}"
    )
    return _line(at, session, "agent.turn_context", message)


def model_call(at: float, session: dict, number: int, usage: dict, latency_s: float) -> str:
    cached, output = usage["cache_read_tokens"], usage["output_tokens"]
    prompt = usage["input_tokens"] + cached + usage["cache_write_tokens"]
    message = (
        f"API call #{number}: model={usage['model']} provider={usage['billing_provider']} "
        f"in={prompt} out={output} total={prompt + output} latency={latency_s:.1f}s"
    )
    if cached:
        message += f" cache={cached}/{prompt} ({cached / prompt:.0%})"
    return _line(at, session, "agent.conversation_loop", message)


def tool_completed(at: float, session: dict, tool: str, took_s: float, result: str) -> str:
    message = f"tool {tool} completed ({took_s:.2f}s, {len(result)} chars)"
    return _line(at, session, "agent.tool_executor", message)


def tool_failed(at: float, session: dict, tool: str, took_s: float, result: str) -> str:
    message = f"Tool {tool} returned error ({took_s:.2f}s): {result[:200]}"
    return _line(at, session, "agent.tool_executor", message, "WARNING")


def turn_ended(at: float, session: dict, calls: int, answer: str) -> str:
    message = (
        f"Turn ended: reason=text_response(finish_reason=stop) model={session['model']} "
        f"api_calls={calls}/90 budget={calls}/90 tool_turns={calls - 1} "
        f"last_msg_role=assistant response_len={len(answer)} session={session['id']}"
    )
    return _line(at, session, "agent.conversation_loop", message)


def _line(at: float, session: dict, logger: str, message: str, level: str = "INFO") -> str:
    when = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S,%f}"[:-3]
    return f"{when} {level} [{session['id']}] {logger}: {message}\n"
