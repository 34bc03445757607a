"""What WhatsApp itself writes under a sender's name, in the phone's language."""

import re

from kgmem.formats.phone_times import DIRECTION_MARKS

_APP = "\u200e"  # an iPhone puts this before each of the app's own phrases

_DELETED = (
    "this message was deleted|you deleted this message|this message has been deleted|message deleted"
    "|(?:se eliminó|eliminaste) este mensaje|este mensaje fue eliminado"
    "|(?:esta |essa )?mensagem (?:foi )?(?:apagada|eliminada)|(?:você )?(?:apagou|eliminou) es[st]a mensagem"
    "|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht"
    "|ce message a été supprimé|vous avez supprimé ce message"
    "|questo messaggio è stato eliminato|hai eliminato questo messaggio"
    "|dit bericht is verwijderd|(?:u|je) hebt dit bericht verwijderd"
    "|(?:данное|это) сообщение (?:было )?удалено|вы удалили (?:данное|это) сообщение"
    "|це повідомлення (?:було )?видалено|ви видалили це повідомлення"
    "|bu mesaj silindi|bu mesajı sildiniz|pesan ini (?:telah )?dihapus|anda (?:telah )?menghapus pesan ini"
    "|(?:ta )?wiadomość została usunięta|usunąłeś tę wiadomość|tato zpráva byla odstraněna"
    "|(?:det här|detta) meddelandet? (?:har raderats|raderades)"
    "|du raderade (?:det här|detta) meddelandet?"
    "|denne (?:besked blev|meldingen ble) slettet"
    "|tämä viesti (?:poistettiin|on poistettu)"
    "|acest mesaj a fost șters|αυτό το μήνυμα διαγράφηκε|tin nhắn này đã bị xóa"
    "|تم حذف هذه الرسالة|(?:لقد |أنت )?حذفت هذه الرسالة|این پیام حذف شد"
    "|ה?הודעה (?:זו|הזו) נמחקה|מחקת את ההודעה הזו"
    "|(?:यह|ये) (?:मैसेज|संदेश) (?:डिलीट कर|हटा|मिटा) दिया गया(?: है| था)?"
    "|このメッセージは削除されました|(?:此|這則)訊息已刪除|(?:此|这条)消息已删除|삭제된 메시지입니다"
)
_OMITTED = (
    r"(?:image|photo|video|video note|audio|sticker|gif|document|contact card|media) omitted"
    r"|(?:imagen|imagem|v[ií]deo|[aá]udio|sticker|figurinha|gif|documento) (?:omitid|ocultad)[oa]"
    r"|(?:bild|video|audio|sticker|gif|dokument|kontaktkarte) (?:weggelassen|ausgelassen)"
    r"|(?:image|vidéo|audio|sticker|gif|document) (?:absente?|omise?|retirée?|manquant)"
    r"|(?:immagine|video|audio|sticker|gif|documento) (?:omess|esclus)[oa]"
    r"|(?:afbeelding|video|audio|sticker|gif|document) weggelaten"
    r"|(?:تم استبعاد|لم يتم إدراج) \w+|\w+ הושמטה?"
)
_OTHER = (
    r"null|missed (?:group )?(?:voice|video) call|live location shared|waiting for this message"
    r"|live-standort wird geteilt"
    r"|(?:llamada|videollamada) perdida|verpasster (?:sprach|video)anruf|appel (?:vocal|vidéo) manqué"
    r"|chamada de (?:voz|vídeo) perdida|\w+: https://maps\.google\.com/\?q=[-\d.,]+"
)
_ENCRYPTED = (
    r"(?:messages|los mensajes|as mensagens|nachrichten|les messages|i messaggi|berichten|сообщения|الرسائل"
    r"|ההודעות) .{0,70}(?:end-to-end|extremo a extremo|ponta a ponta|ponto a ponto|ende-zu-ende|bout en bout"
    r"|сквозным|بين الطرفين|מקצה לקצה).{0,200}"
)
_PHRASE = re.compile(rf"(?:{_DELETED}|{_OMITTED}|{_OTHER}|{_ENCRYPTED})[.。।]?", re.IGNORECASE)
_ATTACHED = re.compile(
    r"<[^<>:]{1,30}: ?[^<>]{1,255}\.\w{2,5}>"
    r"|(?:[A-Z]{3}-\d{8}-WA\d+\S*|.{1,255}\.(?:pdf|vcf|docx?|xlsx?|pptx?|jpe?g|png|mp[34]))"
    r" \([^\W\d_][^()]{3,30}\)"
)
_NOTICE = re.compile(f"{_APP}(?!@)")  # it stands before a mention too
_BRACKETED = re.compile(r"<([^\W\d_][^<>=/\"@]{1,60})>")
_EDITED = re.compile(
    rf" ?{_APP}<[^<>\n]{{1,60}}>\Z| <[^<>\n]{{0,40}}(?:edit[eaó]|bearbeitet|modifi[éc]|bewerkt|düzenlendi"
    r"|измен|редакт|редаг|edytowan|rediger|muokattu|upraven|تعديل|ویرایش|נערכ|एडिट|編集|编辑|編輯|수정)[^<>\n]{0,20}>\Z"
)
_UNMARKED = str.maketrans("", "", DIRECTION_MARKS)


def unmarked(text: str) -> str:
    return text.translate(_UNMARKED).strip()


def senders_words(body: str, *, from_iphone: bool) -> str:
    """What the sender typed; nothing if it is all the app's."""
    if body.endswith(">") and (edited := _EDITED.search(body, max(len(body) - 80, 1))):
        body = body[: edited.start()]
    first, _, rest = body.partition("\n")
    if from_iphone and first.startswith(_APP) and rest.startswith(_APP):  # two notices
        return ""
    if _is_placeholder(unmarked(first)) or (from_iphone and _NOTICE.match(first) and not rest):
        return rest.strip()  # a caption
    caption, mark, last = body.rpartition(_APP)
    if from_iphone and mark and _is_placeholder(unmarked(last)):
        is_file = re.fullmatch(r".*\.\w{2,5}(?: • .*)?", caption.strip())
        is_group_name = caption.endswith(": ")  # the rest of one that has a colon
        return "" if is_group_name or (is_file and "://" not in caption) else caption.strip()
    return body.replace(_APP, "").strip() if body.startswith(_APP) else body  # a poll


def _is_placeholder(line: str) -> bool:
    if len(line) > 320:
        return False
    if found := _BRACKETED.fullmatch(line):  # <Media omitted> in any language, and not a typed <sigh>
        return not found[1][0].islower() and (" " in found[1] or not found[1].isascii())
    return bool(_PHRASE.fullmatch(line) or _ATTACHED.fullmatch(line))
