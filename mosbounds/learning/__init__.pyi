from .deep_vqa import DeepVQA as DeepVQA
from .frame_errors import ErrorMaps as ErrorMaps
from .frame_errors import error_maps as error_maps
from .ucda import UCDA as UCDA
