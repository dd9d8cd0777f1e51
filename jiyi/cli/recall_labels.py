"""What `jiyi fetch` and `jiyi bench` say, in each language."""

from jiyi.cli.labels import in_locale
from jiyi.text import Language

LABELS: dict[Language, dict[str, str]] = {
    "en": {
        "ready": "{model} is ready.",
        "nothing_to_fetch": "The settings name no local model, so there is nothing to fetch.",
        "adding": "Adding {messages:,} messages: {value:.0%} of the embedder's speed (at least {target:.0%})",
        "first_search": "A new process's first search, {messages:,} messages: {value:.2f}x loading the embedder"
        " (at most {target}x)",
        "bytes": "Memory, {messages:,} messages: {value:,.0f} bytes each (at most {target:,})",
        "search": "A search, {messages:,} messages: {value:.2f}x embedding the query (at most {target}x)",
        "search_after_write": "The same straight after a write: {value:.2f}x (at most {target}x)",
        "times": "; {ms:,.1f} ms against {floor_ms:,.1f} ms",
        "missed": "  MISSED",
        "recall": "{file}: {questions:,} questions, recall@10 {recall:.3f}, in the context {in_context:.3f}",
        "silent": ", nothing recalled for {silent:.0%} of unrelated questions",
        "progress": "Question {number}: {verdict}",
        "True": "correct",
        "False": "wrong",
        "None": "no verdict",
        "answers": "{kind}: {correct} of {questions} correct ({share:.0%})",
        "all": "All",
        "unjudged": "The model gave no verdict on {count}, which count as wrong.",
        "stopped": "Stopped early. These figures are for the questions so far.",
    },
    "zh": {
        "ready": "{model} 已就绪。",
        "nothing_to_fetch": "设置中没有本地模型，无需下载。",
        "adding": "添加 {messages:,} 条消息：嵌入模型速度的 {value:.0%}（至少 {target:.0%}）",
        "first_search": "新进程首次搜索 {messages:,} 条消息：加载嵌入模型的 {value:.2f} 倍（至多 {target} 倍）",
        "bytes": "内存，{messages:,} 条消息：每条 {value:,.0f} 字节（至多 {target:,}）",
        "search": "搜索 {messages:,} 条消息：嵌入查询的 {value:.2f} 倍（至多 {target} 倍）",
        "search_after_write": "写入后立即搜索：{value:.2f} 倍（至多 {target} 倍）",
        "times": "；{ms:,.1f} ms 对 {floor_ms:,.1f} ms",
        "missed": "  未达标",
        "recall": "{file}：{questions:,} 个问题，recall@10 {recall:.3f}，进入上下文 {in_context:.3f}",
        "silent": "，{silent:.0%} 的无关问题没有召回任何内容",
        "progress": "第 {number} 题：{verdict}",
        "True": "正确",
        "False": "错误",
        "None": "未判定",
        "answers": "{kind}：{questions} 题答对 {correct} 题（{share:.0%}）",
        "all": "全部",
        "unjudged": "模型对 {count} 题没有给出判定，按答错计。",
        "stopped": "提前中止。以下是已完成问题的结果。",
    },
}


def recall_labels() -> dict[str, str]:
    return in_locale(LABELS)
