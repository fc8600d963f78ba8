"""Clinical-sounding names for the long tail of invented codes. They stand for nothing real."""

from itertools import product

import numpy as np

SIDES = ("left", "right", "both sides of")
SITES = (
    "ankle,calf,cheek,clavicle,ear,elbow,eyelid,femur,finger,foot,forearm,groin,hand,heel,hip,jaw,knee,neck,nostril,"
    "orbit,palm,pelvis,rib,scalp,scapula,shin,shoulder,temple,thigh,thumb,tibia,toe,upper arm,wrist"
)
FINDINGS = (
    "abrasion,bruise,burn,cellulitis,contracture,cyst,deformity,dermatitis,foreign body,haematoma,inflammation,"
    "laceration,lipoma,numbness,pain,rash,scar,spasm,stiffness,strain,swelling,tenderness,wart,weakness"
)
TECHNIQUES = (
    "Aspiration,Biopsy,CT,Debridement,Dressing,Examination,Excision of lesion,Exploration,Injection,MRI,Manipulation,"
    "Radiography,Repair,Splinting,Suture,Ultrasonography"
)
ANALYTES = (
    "Aldolase,Ammonia,Amylase,Bicarbonate,Bilirubin,Calcium,Carotene,Chloride,Copper,Cortisol,Fibrinogen,Folate,"
    "Haptoglobin,Iron,Lactate,Lead,Magnesium,Phosphate,Potassium,Prolactin,Selenium,Sodium,Transferrin,Zinc"
)
SPECIMENS = "blood,plasma,saliva,serum,spinal fluid,synovial fluid,urine"
METHODS = "chromatography,colorimetry,immunoassay,mass spectrometry,test strip"
DRUG_STARTS = "al,bre,cor,dal,el,fen,gal,ib,lor,mer,nor,or,pel,ral,sol,tal,ul,ver,xan,zel"
DRUG_MIDDLES = "a,ave,e,eno,i,ido,o,ora,u"
DRUG_ENDS = "cillin,conazole,dipine,floxacin,mycin,olol,oxetine,prazole,profen,sone,tadine,vir"


def invent_names(count: int) -> list[tuple[str, str]]:
    """`count` distinct (name, domain) pairs, always the same, of which a longer list only adds to a shorter.

    >>> len(set(invent_names(20_000)))
    20000
    """
    places = [f"{side} {site}" for side, site in product(SIDES, SITES.split(","))]
    by_domain = {
        "Condition": [
            f"{course} {finding} of {place}"
            for course, finding, place in product(("Acute", "Chronic"), FINDINGS.split(","), places)
        ],
        "Procedure": [f"{technique} of {place}" for technique, place in product(TECHNIQUES.split(","), places)],
        "Measurement": ["{} in {} by {}".format(*parts) for parts in _combinations(ANALYTES, SPECIMENS, METHODS)],
        "Drug": ["".join(parts) for parts in _combinations(DRUG_STARTS, DRUG_MIDDLES, DRUG_ENDS)],
    }
    pool = [(name, domain) for domain, names in by_domain.items() for name in names]
    order = np.random.default_rng(0).permutation(len(pool))
    invented = []
    for position in range(count):
        variant, place = divmod(position, len(pool))
        name, domain = pool[order[place]]
        invented.append((f"{name}, variant {variant + 1}" if variant else name, domain))
    return invented


def _combinations(*word_lists: str) -> list[tuple[str, ...]]:
    return list(product(*(words.split(",") for words in word_lists)))
