"""The words of a coding sheet in several languages.

The reader knows no name in Finnish or Swahili, and some in the rest.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    item: list[str]
    part: list[str]
    assessor: list[str]
    label: list[str]
    question: list[str]
    text: list[str]
    remark: list[str]
    final: list[str]
    agree: list[str]
    figures: list[str]
    facts: list[str]
    measures: list[str]
    time: list[str]
    about_person: list[str]
    questions: list[str]
    people: list[str]
    words: list[str]
    classes: list[list[str]]


def _language(text):
    lists = [[word.strip() for word in part.split(",")] for part in " ".join(text.split()).split(";")]
    return Language(*lists[:17], lists[17:])


LANGUAGES = {
    "English": _language("""
        id, item, tweet_id, Article, Photo, Case no, Excerpt, specimen, Transcript, stimulus, Essay ID, ref; line,
        turn, sentence_no, paragraph; coder, rater, annotator, Observer, Marker, RA, analyst, Screener; label, code,
        rating, Theme, sentiment, Diagnosis, mark, stance; question, variable, criterion, measure; text, quote,
        headline, Abstract; notes, Comments, memo; final, Consensus, agreed code, Reconciled, Outcome; agree?,
        match, Same; Total, % agreement, Kappa; source, outlet, condition, site; year, length, likes; date,
        Timestamp, when; gender, team, experience; tone, topic, frame, clarity, bias, target, humour, relevance;
        Anna, Ben, Chloe, Dev, Emma, Femi, Grace, Hugo; the, council, said, new, school, plan, was, late, and, many,
        people, liked, our, busy, river, road, again; positive, neutral, negative; yes, no; low, medium, high;
        health, sport, economy, crime, culture; include, exclude, maybe; strongly agree, agree, not sure, disagree,
        strongly disagree"""),
    "German": _language("""
        Nr, Beitrag, Fall, Artikelnummer, Bild; Satz, Absatz; Kodierer, Bewerterin, Gutachter; Urteil, Kategorie,
        Wert; Frage, Merkmal; Wortlaut, Aussage; Anmerkung, Notiz; Konsens, Endgültig, Einigung; Übereinstimmung,
        gleich; Summe, Übereinstimmung in %, Kappa; Quelle, Zeitung; Jahr, Länge; Datum, Zeit; Geschlecht,
        Studiengang; Tenor, Thema, Akteur, Klarheit, Konflikt, Nähe; Jonas, Lena, Moritz, Nele, Ole, Paula, Rike,
        Sven; der, Rat, hat, neue, Schule, Plan, war, spät, und, viele, Leute, mögen, unser, Fluss, Weg, wieder;
        positiv, neutral, negativ; ja, nein; niedrig, mittel, hoch; Politik, Sport, Wirtschaft, Kultur"""),
    "Spanish": _language("""
        Nº, noticia, caso, Muestra, unidad; frase, párrafo; codificador, Juez, evaluadora; etiqueta, código,
        valoración; pregunta, criterio; texto, titular; observaciones, comentario; consenso, definitivo, acordado;
        acuerdo, coincide; Total, % de acuerdo, Kappa; fuente, medio; año, palabras; fecha, hora; sexo, carrera;
        tono, tema, encuadre, claridad, sesgo, pertinencia; Lucía, Mateo, Nuria, Óscar, Pilar, Raúl, Sofía, Tomás;
        el, consejo, dijo, nueva, escuela, plan, fue, tarde, y, mucha, gente, quiere, nuestro, río, calle, otra;
        positivo, neutro, negativo; sí, no; bajo, medio, alto; salud, deporte, economía, cultura"""),
    "French": _language("""
        N°, extrait, dossier, Identifiant; phrase, tour; codeur, Juge, annotatrice; étiquette, catégorie, cotation;
        critère, dimension; texte, verbatim; remarques, commentaire; consensus, retenu, arbitrage; accord,
        identique; Somme, % d'accord, Kappa; origine, journal; année, longueur; horodatage, jour; sexe, filière;
        ton, sujet, cadrage, clarté, biais, ironie; Amélie, Bruno, Céline, Denis, Élise, Farid, Gaël, Inès; le,
        conseil, dit, nouvelle, école, plan, était, tard, et, beaucoup, gens, aiment, notre, fleuve, rue, encore;
        positif, neutre, négatif; oui, non; faible, moyen, fort; santé, sport, économie, culture"""),
    "Turkish": _language("""
        Sıra, haber, örnek; cümle, bölüm; kodlayıcı, Puanlayıcı, uzman; etiket, puan, karar; soru, ölçüt; metin,
        başlık; açıklama, notlar; uzlaşı, nihai; uyum, aynı; Toplam, Uyum yüzdesi, Kappa; kaynak, gazete; yıl,
        uzunluk; tarih, zaman; cinsiyet, bölümü; duygu, konu, çerçeve, açıklık, yanlılık, mizah; Ayşe, Burak, Cem,
        Deniz, Elif, Fatih, Gül, Hakan; bu, meclis, dedi, yeni, okul, plan, geç, ve, çok, insan, sevdi, bizim,
        nehir, yol, yine; olumlu, nötr, olumsuz; evet, hayır; düşük, orta, yüksek; sağlık, spor, ekonomi, kültür"""),
    "Russian": _language("""
        №, Сообщение, Объект; Строка, Абзац; Эксперт, Разметчик; Оценка, Метка; Вопрос, Критерий; Текст, Цитата;
        Примечание, Комментарий; Итог, Согласовано; Совпадение, Согласие; Всего, % согласия, Каппа; Источник,
        Издание; Год, Длина; Дата, Время; Пол, Курс; Тон, Тема, Ясность, Ирония, Конфликт, Польза; Анна, Борис,
        Вера, Глеб, Дарья, Егор, Зоя, Иван; этот, совет, сказал, новая, школа, план, был, поздно, и, многие, люди,
        любят, наша, река, дорога, снова; хорошо, нейтрально, плохо; да, нет; низкий, средний, высокий; спорт,
        экономика, культура, наука"""),
    "Finnish": _language("""
        Tunniste, juttu, havainto; virke, kappale; luokittelija, Arvioija; luokka, arvio; kysymys, muuttuja; teksti,
        otsikko; huomiot, lisätiedot; sovittu, ratkaisu; samat, täsmää; Yhteensä, Yksimielisyys, Kappa; lähde,
        lehti; vuosi, pituus; aika, päivä; sukupuoli, pääaine; sävy, aihe, kehys, selkeys, ironia, toimija; Aino,
        Eero, Helmi, Ilkka, Juho, Kaisa, Lauri, Minna; tämä, valtuusto, sanoi, uusi, koulu, oli, myöhässä, ja, moni,
        piti, meidän, joki, tie, taas; myönteinen, neutraali, kielteinen; kyllä, ei; matala, keski, korkea; terveys,
        urheilu, talous, kulttuuri"""),
    "Swahili": _language("""
        Namba, makala, kisa; sentensi, aya; mtathmini, Mwamuzi; alama, kundi; swali, kigezo; maandishi, kichwa;
        maoni, maelezo; mwafaka, uamuzi; sawa, makubaliano; Jumla, Asilimia, Kappa; chanzo, gazeti; mwaka, urefu;
        tarehe, muda; jinsia, chuo; hisia, mada, uwazi, upendeleo, ucheshi, mgogoro; Amani, Baraka, Dalila, Faraji,
        Hawa, Imani, Juma, Neema; hii, baraza, lilisema, mpya, shule, mpango, ilikuwa, na, watu, wengi, yetu, mto,
        barabara, tena; chanya, wastani, hasi; ndiyo, hapana; chini, kati, juu; afya, michezo, uchumi, utamaduni"""),
    "Chinese": _language("""
        编号, 样本, 序号; 句号, 段落; 编码员, 评分者; 标签, 类别; 问题, 维度; 文本, 内容; 备注, 说明; 最终,
        共识; 一致, 相同; 合计, 一致率, Kappa; 来源, 媒体; 年份, 字数; 日期, 时间; 性别, 专业; 情感,
        主题, 框架, 清晰度, 偏见, 幽默; 小王, 小李, 小张, 小刘, 小陈, 小杨, 小赵, 小黄; 我们, 学校, 计划,
        今天, 很多, 人们, 喜欢, 河流, 道路, 再次, 宣布; 正面, 中性, 负面; 是, 否; 低, 中, 高; 健康, 体育,
        经济, 文化"""),
}
