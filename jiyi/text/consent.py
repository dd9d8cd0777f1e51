"""Reading the answer to "Are you sure?"."""

from jiyi.text import compiled, fold
from jiyi.text.grammar import one_of

_ENGLISH_YES = one_of(
    """yes y yeah yep yup yea sure ok okay confirm confirmed i_confirm go_ahead go_for_it do_it proceed approved?
    i_approve absolutely definitely certainly of_course affirmative correct i'?m_sure i_am_sure i_agree agreed please_do
    alright all_right that'?s_right (?:delete|erase|forget|wipe)_(?:it_all|everything|all_of_it)
    (?:delete|erase|wipe|run)_it"""
)
_ENGLISH_NO = one_of(
    """no n nope nah cancel cancel_(?:it|that) stop abort don'?t do_not
    (?:don'?t|do_not)_(?:do|delete|erase|run)_(?:it|that|anything)
    never_?mind no_way not_now not_yet keep_(?:it|them|everything) leave_it forget_it deny reject absolutely_not
    of_course_not definitely_not i_changed_my_mind"""
)
_CHINESE_YES = (
    "(?![对是]吧)(?:我?(?:确认|确定|同意)(?:要?(?:全部)?(?:删除|清空|清除|执行|忘掉))?|是的?|对的?|好的?|嗯|行|可以|没问题|没错"
    "|当然|批准|允许|继续|执行"
    "|(?:全部|全|都)?(?:删除|删掉|删了|删|清空|清除))[吧啊呀的]?"
)
_CHINESE_NO = (
    "(?:先|还是)?(?:(?:不要|不用|别|不)(?:删除?|清空|执行)?|不是|不行|不可以|不同意|不确认|否|取消|算了|拒绝|停止?"
    "|留着|保留)了?[吧啊]?"
)
_COURTESY = "please|thanks|thank you|谢谢|请|麻烦了"
_PAUSE = r"[\s,.!。、~\"'“”「」👍👌]"
_LONGEST = 60  # characters


def read_yes_no(text: str) -> bool | None:
    """True for a plain yes, False for a plain no, and None for anything else, such as a condition or a question."""
    if len(text) > _LONGEST:
        return None
    part = compiled(
        rf"{_PAUSE}*(?:(?P<no>{_ENGLISH_NO}(?![a-z])|{_CHINESE_NO})|(?P<yes>{_ENGLISH_YES}(?![a-z])|{_CHINESE_YES})"
        rf"|{_COURTESY}){_PAUSE}*"
    )
    folded, position, heard = fold(text), 0, set()
    while position < len(folded):
        if not (match := part.match(folded, position)):
            return None
        heard.add(match.lastgroup)
        position = match.end()
    heard.discard(None)
    return "yes" in heard if len(heard) == 1 else None
