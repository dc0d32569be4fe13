import './styles/index.css';
import { render } from 'preact';
import { Loading } from './components/index.js';

render(<Loading />, document.getElementById('app')!);
