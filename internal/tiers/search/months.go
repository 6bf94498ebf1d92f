package search

import (
	"strings"
	"sync"
)

// monthNames has a line for each month: its names in English, German, Dutch, the Nordic and Romance
// languages, Polish, Czech, Hungarian, Turkish, Indonesian, Greek, Russian, Ukrainian, Arabic, Hebrew and Hindi.
// Those after the bar are abbreviations, or other words too, and so need a figure or a preposition beside them.
const monthNames = `january januar jänner januari janvier enero gennaio ianuarie tammikuu tammikuuta styczeń stycznia ledna ιανουάριος ιανουαρίου январь января январе січень січня يناير ינואר בינואר जनवरी | jan janv ene janeiro leden ocak янв
february februar februari février febrero fevereiro febbraio februarie helmikuu helmikuuta luty lutego února şubat φεβρουάριος φεβρουαρίου февраль февраля феврале лютого فبراير פברואר בפברואר फरवरी | feb févr fev únor лютий фев
march märz maerz maart marzo martie maaliskuu maaliskuuta marzec březen března március maret μάρτιος μαρτίου март марте березень березня | mar mrz mrt mars marts março marca mart марта مارس מרץ במרץ मार्च
april avril abril aprile aprilie huhtikuu huhtikuuta kwiecień kwietnia duben dubna április απρίλιος απριλίου апрель апреля апреле квітень квітня أبريل אפריל באפריל अप्रैल | apr avr abr nisan апр
maio maggio toukokuu toukokuuta květen května május mayıs μάιος μαΐου май мая мае травень травня مايو במאי मई | may mai mei maj maja mayo מאי
june juni juin junio junho giugno iunie kesäkuu kesäkuuta czerwiec czerwca červen června június haziran ιούνιος ιουνίου июнь июня июне червень червня يونيو יוני ביוני जून | jun
july juli juillet julho luglio iulie heinäkuu heinäkuuta lipiec lipca červenec července temmuz ιούλιος ιουλίου июль июля июле липень липня يوليو יולי ביולי जुलाई | jul juil julio július
august augusti août agosto elokuu elokuuta sierpień sierpnia srpen srpna augusztus ağustos agustus αύγουστος αυγούστου август августа августе серпень серпня أغسطس אוגוסט באוגוסט अगस्त | aug augustus авг
september septembre septiembre setembro settembre septembrie syyskuu syyskuuta wrzesień września szeptember eylül σεπτέμβριος σεπτεμβρίου сентябрь сентября сентябре вересень вересня سبتمبر ספטמבר בספטמבר सितंबर | sep sept září сен
october oktober octobre octubre outubro ottobre octombrie lokakuu lokakuuta październik października říjen října ekim οκτώβριος οκτωβρίου октябрь октября октябре жовтень жовтня أكتوبر אוקטובר באוקטובר अक्टूबर | oct okt ott окт
november novembre noviembre novembro noiembrie marraskuu marraskuuta listopad listopada listopadu kasım νοέμβριος νοεμβρίου ноябрь ноября ноябре листопад листопада نوفمبر נובמבר בנובמבר नवंबर | nov ноя
december dezember desember décembre diciembre dezembro dicembre decembrie joulukuu joulukuuta grudzień grudnia prosinec prosince δεκέμβριος δεκεμβρίου декабрь декабря декабре грудень грудня ديسمبر דצמבר בדצמבר दिसंबर | dec dez dic aralık дек`

var (
	// dateFillers stand between the parts of a date: ordinals' endings, "of" and "the".
	dateFillers = setOf("st nd rd th er o e го of the de del di")
	// monthPrepositions show that the "May" or "mars" after them is a month.
	monthPrepositions = setOf("in since until during last next early mid late im seit en em i depuis في")
)

type monthName struct {
	month    int
	doubtful bool
}

var months = sync.OnceValue(func() map[string]monthName {
	names := map[string]monthName{}
	for i, line := range strings.Split(fold(monthNames), "\n") {
		doubtful := false
		for name := range strings.FieldsSeq(line) {
			doubtful = doubtful || name == "|"
			names[name] = monthName{i + 1, doubtful}
		}
	}
	return names
})

func monthNamed(word string) (monthName, bool) {
	if len(word) < len("may") {
		return monthName{}, false
	}
	name, ok := months()[strings.ToLower(word)]
	return name, ok
}
