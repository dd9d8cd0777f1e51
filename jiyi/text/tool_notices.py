"""What the agent itself says about tool calls, where it must not be left to a model."""

from jiyi.text import Language

NOTICES: dict[Language, dict[str, str]] = {
    "en": {
        "yes": "yes",
        "no": "no",
        "ask": 'I need your confirmation to run:\n{calls}\nReply "yes" to go ahead. Any other reply cancels it.',
        "declined": "Cancelled: {call} was not run.",
        "passed_over": "{call} was no longer waiting for a yes, so it was not run. Ask again if you still want it.",
        "expired": "The confirmation came too late, so {call} was not run. Ask again if you still want it.",
        "secret_lost": "{call} was not run: it held a secret, which is not kept across a restart. Please ask again.",
        "unknown": "{call} was started, but its outcome is unknown. I will not run it again: please check whether it"
        " took effect.",
        "unreported": "{call} has already run. Its result: {result}",
        "store_down": "No call that waits for a yes could be looked up, so none was run.",
        "model_failed": "This was run, but the model then failed:\n{results}",
        "limit": "I stopped after {steps} tool steps without finishing. So far I found:\n{results}",
        "repeating": "I stopped because I kept making the same tool call. So far I found:\n{results}",
    },
    "zh": {
        "yes": "确认",
        "no": "取消",
        "ask": "以下操作需要你确认：\n{calls}\n回复“确认”即执行，回复其他内容则取消。",
        "declined": "已取消，没有执行 {call}。",
        "passed_over": "{call} 已不在等待确认，没有执行。如仍需要，请重新提出。",
        "expired": "确认已过期，没有执行 {call}。如仍需要，请重新提出。",
        "secret_lost": "没有执行 {call}：其中含有机密信息，重启后不会保留。请重新提出。",
        "unknown": "{call} 已开始执行，但结果未知。我不会再次执行，请核实它是否已生效。",
        "unreported": "{call} 已经执行过，结果是：{result}",
        "store_down": "无法查询等待确认的操作，因此没有执行任何操作。",
        "model_failed": "以下操作已执行，但模型随后出错：\n{results}",
        "limit": "我调用了 {steps} 步工具仍未完成，先停在这里。目前查到的是：\n{results}",
        "repeating": "我一直在重复同一个工具调用，先停在这里。目前查到的是：\n{results}",
    },
}
