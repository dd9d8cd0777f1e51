from langchain_core.messages import AIMessage, HumanMessage

from jiyi.agent.offline import OfflineModel


def test_streaming_gives_the_same_text():
    messages = [HumanMessage("The kite is in the shed."), AIMessage("Got it."), HumanMessage("Where is the kite?")]
    text = OfflineModel().invoke(messages).text
    assert "shed" in text
    assert "".join(chunk.text for chunk in OfflineModel().stream(messages)) == text
